"use strict";
// The server draws and escapes every part. This keeps the settings, asks for parts, and places them.
const $ = (id) => document.getElementById(id);
const TOKEN = new URLSearchParams(location.search).get("token");
const SETTINGS = ["round", "use", "order", "view", "lane", "episode"];
const EVERY_MS = 2000; // each look takes the cores from a run for some tens of milliseconds
const ACTS = {
  note: ["Add a note", "It goes on the run's record. No learner sees it.", "Note", "Add the note"],
  pause: ["Pause this run", "Play pauses at the end of its round, on the record.", "Reason, if any", "Pause"],
  stop: ["Stop this run", "It is sealed as aborted, on the record. That cannot be undone.", "Reason", "Stop for good"],
};

const placed = new Map();
const ticked = new Set();
let chosen = [];
let timer, asking = false, again = false, opened, checking = false, begun = 0, scene = 0, question, acting, noting;

// The address only follows the settings: a browser drops changes to it that come as fast as a slider's.
const inAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
let settings = inAddress();
const subject = () => settings.run ?? settings.study ?? settings.compare;

async function ask(path, query, body) {
  const address = `${path}?${new URLSearchParams({ ...query, token: TOKEN })}`;
  try {
    const response = await fetch(address, body && { method: "POST", body: JSON.stringify(body) });
    const isJson = response.headers.get("content-type") === "application/json";
    return isJson ? await response.json() : { problem: await response.text() };
  } catch {
    return { problem: "The server does not answer, so this page is out of date. Start `nursery watch` again." };
  }
}

function say(id, words) {
  $(id).hidden = !words;
  if ($(id).textContent !== (words ?? "")) $(id).textContent = words ?? "";
}

function place(id, html) {
  if (placed.get(id) === html) return;
  const focused = $(id).contains(document.activeElement) && document.activeElement.id;
  placed.set(id, html);
  $(id).innerHTML = html;
  if (focused) $(focused)?.focus({ preventScroll: true });
}

function set(changes) {
  settings = Object.fromEntries(Object.entries({ ...settings, ...changes }).filter(([, value]) => value !== ""));
  clearTimeout(noting);
  noting = setTimeout(() => history.replaceState(null, "", `#${new URLSearchParams(settings)}`), 200);
  document.querySelector(".detail").setAttribute("aria-busy", true);
  refresh();
}

function showClock({ round, end, training, ...slider }, following) {
  begun = slider.begun;
  $("slider").max = end;
  $("round").max = begun;
  if (!again) $("slider").value = round;
  if (following ? document.activeElement !== $("round") : !again && $("round").dataset.shown !== `${round}`) {
    $("round").value = $("round").dataset.shown = round;
  }
  const [all, tests] = [training.toLocaleString("en"), (begun - training).toLocaleString("en")];
  say("of", round > training ? `test round ${round - training} of ${tests}` : `of ${all} in training`);
  say("as-of", `after round ${Math.min(round, training).toLocaleString("en")}`);
  $("follow").setAttribute("aria-pressed", following);
}

async function showRun(wanted) {
  const found = await ask("/run", wanted);
  if (settings.run !== wanted.run) return 0;
  say("problem", found.problem);
  $("waiting").hidden = true;
  if (found.problem) return EVERY_MS;
  for (const [id, html] of Object.entries(found.parts)) place(id, html);
  $("run").hidden = false;
  $("sound").hidden = !found.slider;
  $("speaking").hidden = found.state !== "sealed";
  $("report")?.setAttribute("href", `/report?${new URLSearchParams({ run: wanted.run, token: TOKEN })}`);
  if (!again) document.querySelector(".detail").removeAttribute("aria-busy");
  if (found.slider) showClock(found.slider, !wanted.round);
  const title = `${$("head").querySelector("h1").textContent} · Nursery Lab`;
  if (document.title !== title) document.title = title;
  return EVERY_MS;
}

async function showMany(wanted) {
  const found = await ask(wanted.study ? "/study" : "/compare", wanted);
  if (settings !== wanted) return 0;
  say("problem", found.problem);
  $("waiting").hidden = true;
  if (found.parts) place("many", found.parts.many);
  $("many").hidden = !placed.get("many");
  return EVERY_MS;
}

function showTicks() {
  for (const box of $("runs").querySelectorAll("input")) box.checked = ticked.has(box.value);
  if ($("compare")) $("compare").disabled = $("runs").querySelectorAll("input:checked").length < 2;
}

async function showRuns() {
  const found = await ask("/runs", { check: checking });
  if (subject()) return 0;
  say("problem", found.problem);
  if (found.problem) return EVERY_MS;
  if (found.only) {
    set({ run: found.only });
    return 0;
  }
  place("runs", found.parts.runs);
  showTicks();
  $("runs").hidden = false;
  document.title = "Nursery Lab";
  checking = true;
  return found.busy ? 50 : EVERY_MS;
}

function open(run) {
  opened = run;
  checking = false;
  $("runs").hidden = $("run").hidden = $("many").hidden = true;
  $("waiting").hidden = !run;
  $("dialog").close();
  for (const id of ["listener", "answer", "many"]) place(id, "");
  say("said");
  say("problem");
  scrollTo(0, 0);
}

// One request at a time, and none while the tab is out of sight.
async function refresh() {
  clearTimeout(timer);
  if (subject() !== opened) open(subject());
  if (asking) return void (again = true);
  asking = true;
  again = false;
  const wait = await (settings.run ? showRun(settings) : opened ? showMany(settings) : showRuns());
  asking = false;
  if (again || !document.hidden) timer = setTimeout(refresh, again ? 0 : wait);
}

async function listen() {
  const asked = question;
  $("answer").setAttribute("aria-busy", true);
  if (!placed.get("answer")) place("answer", '<p class="empty">Starting the listener…</p>');
  const found = await ask("/listen", {}, { ...asked, scene });
  if (asked !== question) return;
  $("answer").removeAttribute("aria-busy");
  if (asked.run !== opened) return;
  place("answer", found.answer ?? '<p id="refusal" class="notice"></p>');
  if (found.problem) say("refusal", found.problem);
}

// An answer is about the message that was sent, so it goes when that changes.
function write(message) {
  if ($("ask").elements.message.value !== message) $("ask").elements.message.value = message;
  question = undefined;
  $("answer").removeAttribute("aria-busy");
  place("answer", "");
}

const sizeOf = (entries) => entries.reduce((sum, one) => sum + Number(one.dataset.size), 0);
const placesOf = (entry) => entry.dataset.places.split(" ").filter(Boolean);
const clash = (a, b) => a.dataset.slot === b.dataset.slot || placesOf(a).some((at) => placesOf(b).includes(at));

// The message that the chosen entries make, once this one is turned on or off. With no entry, all go.
function choose(entry) {
  const { least, most } = $("ask").dataset;
  if (!entry) chosen = [];
  else if (chosen.includes(entry)) chosen = chosen.filter((one) => one !== entry);
  else chosen = [...chosen.filter((one) => one.isConnected && !clash(one, entry)), entry];
  while (sizeOf(chosen) > most) chosen.shift();
  for (const one of $("listener").querySelectorAll("[data-form]")) one.setAttribute("aria-pressed", chosen.includes(one));
  const forms = [...chosen].sort((a, b) => a.dataset.rank - b.dataset.rank).map((one) => one.dataset.form);
  return [...forms, ...Array(forms.length && Math.max(least - sizeOf(chosen), 0)).fill("·")].join(", ");
}

async function speak(object) {
  const asked = { run: opened, object: Number(object) };
  $("speech").innerHTML = object ? '<p class="empty">Asking…</p>' : "";
  if (!object) return;
  const found = await ask("/speak", {}, asked);
  if (asked.run !== opened || $("object").value !== object) return;
  if (found.problem) $("speech").textContent = found.problem;
  else $("speech").innerHTML = found.answer;
}

function propose(action) {
  acting = { run: opened, action };
  ["act-title", "act-lead", "act-label", "act-send"].forEach((id, at) => say(id, ACTS[action][at]));
  say("act-problem");
  $("act-send").classList.toggle("grave", action === "stop");
  Object.assign($("act-words"), { value: "", required: action !== "pause" });
  $("dialog").showModal();
}

async function act() {
  $("act-send").disabled = $("act-cancel").disabled = true;
  say("act-lead", "Waiting for the run to put it on the record…");
  const found = await ask("/act", {}, { ...acting, words: $("act-words").value });
  $("act-send").disabled = $("act-cancel").disabled = false;
  say("act-lead", ACTS[acting.action][1]);
  say($("dialog").open ? "act-problem" : "said", found.problem);
  if (found.problem) return;
  $("dialog").close();
  say("said", found.said);
  refresh();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (!$("dialog").open) say("said");
  if (button.dataset.act) propose(button.dataset.act);
  if (button.dataset.form) write(choose(button));
  if ("say" in button.dataset) write(choose() + button.dataset.say);
  if (button.id === "compare") {
    location.hash = `compare=${[...$("runs").querySelectorAll("input:checked")].map((box) => box.value)}`;
  }
  if (button.id === "act-cancel") $("dialog").close();
  if (button.id === "another") listen(++scene);
  const changes = SETTINGS.filter((name) => name in button.dataset).map((name) => [name, button.dataset[name]]);
  if (changes.length) set(Object.fromEntries(changes));
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "act") return act();
  question = { ...Object.fromEntries(new FormData(event.target, event.submitter)), run: opened };
  listen();
});

document.addEventListener("input", ({ target }) => {
  if (target.name === "message") write(choose() + target.value);
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "object") speak(target.value);
  if (target.type !== "checkbox") return;
  ticked[target.checked ? "add" : "delete"](target.value);
  showTicks();
});

function goTo(round) {
  const within = Math.max(1, Math.min(Math.round(round) || 1, begun));
  $("slider").value = $("round").value = within;
  set({ round: within });
}

$("slider").addEventListener("input", ({ target }) => goTo(target.valueAsNumber));
$("round").addEventListener("change", ({ target }) => goTo(target.valueAsNumber));
addEventListener("hashchange", () => {
  clearTimeout(noting);
  settings = inAddress();
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
