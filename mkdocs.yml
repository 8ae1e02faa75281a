# `make docs` builds the manual into site/. Neither the build nor the site uses the network.
site_name: Wizard Lab
site_description: A reinforcement-learning lab for the card game Wizard

nav:
  - Getting started: index.md
  - Train an agent:
      - training.md
      - extending.md
      - populations.md
      - experiments.md
      - imitation.md
      - environment.md
      - trainers.md
      - openspiel.md
  - Write a bot:
      - agents.md
      - bots.md
      - programs.md
  - Measure and publish:
      - tournaments.md
      - compare.md
      - benchmark.md
      - exploitability.md
      - rating.md
      - search.md
      - beliefs.md
      - reports.md
  - The game:
      - rules.md
      - scoring.md
      - anniversary.md
      - extreme.md
      - play.md
      - records.md
  - About the lab:
      - champion.md
      - results.md
      - architecture.md
  - API reference:
      - reference/index.md
      - reference/env.md
      - reference/cards.md
      - reference/agents.md
      - reference/features.md
      - reference/arena.md
      - reference/advice.md
      - reference/openspiel.md
      - reference/sb3.md
      - reference/train.md
      - reference/settings.md
      - reference/experiments.md

# There is no `repo_url`, because the theme would ask that host for its stars on every visit.
theme:
  name: material
  font: false  # the default fonts come from Google
  palette:
    primary: deep purple
    accent: deep purple
  icon:
    logo: material/cards-playing
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - search.highlight
    - toc.follow

extra:
  polyfills:
    - assets/iframe-worker.js  # without a script of this name, the offline plugin adds one from a CDN

extra_css:
  - assets/manual.css

plugins:
  - search:
      separator: '[\s\-.,()]+'  # so that "clip" finds ppo.clip
  - offline  # so that links and search also work in a site that is opened from disk
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents, train]
          options:
            allow_inspection: false  # read the source, and import nothing
            preload_modules: [wizard_env, wizard_agents, wizard_train]
            filters: public  # what `__all__` lists, and a class's names without an underscore
            members_order: [__all__, source]
            group_by_category: false
            docstring_section_style: list
            docstring_options:
              returns_multiple_items: false  # or each line of a "Returns:" would be a value
              returns_named_value: false
              warn_unknown_params: false  # a pydantic model's arguments are in no signature
              warn_missing_types: false
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_attribute_values: false
            show_labels: false
            show_bases: false
            show_source: false
            show_root_toc_entry: false
            show_symbol_type_heading: true

markdown_extensions:
  - pymdownx.highlight:
      pygments_lang_class: true  # for assets/manual.css
  - pymdownx.superfences
  - toc:
      permalink: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
