"""What the page's script asks for. Each answer is JSON, and `problem` is a sentence for the person."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from threading import Thread
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from nursery_lab.core.causes import describe
from nursery_lab.core.errors import BadInput
from nursery_lab.runs.agents import Booth
from nursery_lab.watch import views
from nursery_lab.watch.listener import Learner, ask, learners, speak
from nursery_lab.watch.shelf import Shelf

T = TypeVar("T")

# The report's own policy, in its head, then admits only the style that it has the hash of.
_OF_A_REPORT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


class _Listing(msgspec.Struct):
    check: bool = False


class _Act(msgspec.Struct):
    run: str
    action: Literal["pause", "stop", "note"]
    words: str = ""


class _Question(msgspec.Struct):
    run: str
    seat: str
    message: str
    scene: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0


class _Object(msgspec.Struct):
    run: str
    object: Annotated[int, msgspec.Meta(ge=0)]


class _Study(msgspec.Struct):
    study: str


class _Runs(msgspec.Struct):
    compare: str


def routes(shelf: Shelf, booth: Booth) -> Starlette:
    def act(asked: _Act) -> dict[str, str]:
        done = shelf.find(asked.run).ask(asked.action, asked.words)
        later = "" if done.signed else " It will be signed when the run is resumed or stopped."
        return {"said": f"Recorded a {done.action} by {done.who}.{later}"}

    def restored(key: str, listener: str | None) -> list[Learner]:
        run = shelf.find(key)
        with run.opened() as (record, course):
            return learners(run.folder, record, course, run.answer(record, course), listener)

    def listen(asked: _Question) -> dict[str, str]:
        (listener,) = restored(asked.run, asked.seat)
        answer = ask(booth, listener, asked.message, asked.scene)
        return {"answer": views.drawn("answer", answer=answer, gallery=listener.gallery)}

    def name(asked: _Object) -> dict[str, str]:
        if not (speakers := restored(asked.run, None)):
            raise BadInput("No speaker of this run can be brought back.")
        spoken = [speak(booth, speaker, asked.object) for speaker in speakers]
        return {"answer": views.drawn("speech", spoken=spoken, object=asked.object, gallery=speakers[0].gallery)}

    async def report(request: Request) -> Response:
        try:
            page = await _apart(lambda key: shelf.find(key).report(), request.query_params.get("run", ""))
        except BadInput as error:
            return PlainTextResponse(str(error).encode(errors="replace"), 404)
        return HTMLResponse(page.encode(errors="replace"), headers={"Content-Security-Policy": _OF_A_REPORT})

    return Starlette(
        routes=[
            Route("/", lambda _: HTMLResponse(views.page())),
            Route("/runs", _answering(_Listing, lambda asked: views.listing(shelf, check=asked.check))),
            Route("/run", _answering(views.Wanted, lambda wanted: views.run(shelf, wanted))),
            Route("/study", _answering(_Study, lambda asked: views.study(shelf, asked.study))),
            Route("/compare", _answering(_Runs, lambda asked: views.comparison(shelf, asked.compare.split(",")))),
            Route("/report", report),
            Route("/speak", _answering(_Object, name), methods=["POST"]),
            Route("/act", _answering(_Act, act), methods=["POST"]),
            Route("/listen", _answering(_Question, listen), methods=["POST"]),
        ]
    )


def _answering(form: type[T], work: Callable[[T], Any]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            if request.method == "POST":
                asked = msgspec.json.decode(await request.body(), type=form)
            else:
                asked = msgspec.convert(dict(request.query_params), form, strict=False)
        except (ValueError, RecursionError) as error:
            return _json({"problem": f"The request cannot be understood: {error}. Check the address."}, 400)
        try:
            return _json(await _apart(work, asked))
        except asyncio.CancelledError:
            return _json({"problem": "`nursery watch` was ended before it had an answer."}, 503)
        except BadInput as error:
            return _json({"problem": str(error)})
        except Exception as error:  # a user's world may raise anything, and a live folder may hold anything
            return _json({"problem": f"This cannot be shown: {describe(error)}."}, 500)

    return endpoint


def _apart(work: Callable[[T], Any], asked: T) -> Awaitable[Any]:
    """In a thread that does not hold up Ctrl-C, as a pool's would while it waits for a slow round."""
    done: Future[Any] = Future()
    done.set_running_or_notify_cancel()

    def attempt() -> None:
        try:
            done.set_result(work(asked))
        except Exception as error:
            done.set_exception(error)

    Thread(target=attempt, daemon=True).start()
    return asyncio.wrap_future(done)


def _json(value: Any, status: int = 200) -> Response:
    if "problem" in value:  # a path may hold bytes that are not text
        value = {"problem": value["problem"].encode(errors="replace").decode()}
    return Response(msgspec.json.encode(value), status, media_type="application/json")
