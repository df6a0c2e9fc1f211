site_name: Nursery Lab
use_directory_urls: false
strict: true
validation: { omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn }
hooks: [docs/hooks.py]
exclude_docs: hooks.py
theme: { name: readthedocs, highlightjs: false, navigation_depth: 2 }
markdown_extensions: [{ toc: { permalink: true } }]
extra_css: [site.css]
plugins:
  - search
  - mkdocstrings: { handlers: { python: { paths: [src] } } }
nav:
  - Contents: index.md
  - Tutorial: tutorial.md
  - Guides: [reading.md, tables.md, studies.md, egg.md, python.md, decipher.md, metrics.md, llm.md, models.md, export.md,
             extending.md, games.md, long-runs.md, auditing.md]
  - Questions: [worlds.md, signs.md, mechanisms.md, populations.md, rooms.md, affect.md, negotiation.md, ciphers.md,
                results.md, papers.md, speed.md]
  - Reference: [running.md, api.md, findings.md, statistics.md, learners.md, isolation.md, format.md, development.md]
