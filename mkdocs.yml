site_name: vocable
site_dir: build/site
strict: true
use_directory_urls: false
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions: [attr_list, mkdocs-click, pymdownx.highlight, pymdownx.superfences, {toc: {permalink: true}}]
hooks: [tools/pack_wasm.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
nav:
  - index.md
  - tour.md
  - concepts.md
  - Playground: playground.html
  - Guides:
      - guides/training.md
      - guides/fewer-tokens.md
      - guides/editing.md
      - guides/corpora.md
      - guides/switching.md
      - guides/converting.md
      - guides/subtitles.md
      - guides/alignment.md
      - guides/recordings.md
      - guides/hotwords.md
      - guides/lang-dirs.md
      - guides/training-data.md
      - guides/serving.md
      - guides/audio-tokens.md
      - guides/c-library.md
      - guides/javascript.md
  - Reference:
      - reference/commands.md
      - Python API:
          - reference/api/tokenizer.md
          - reference/api/training.md
          - reference/api/speech.md
          - reference/api/chat.md
          - reference/api/audio.md
          - reference/api/corpus.md
          - reference/api/compat.md
          - reference/api/spec.md
          - reference/api/errors.md
      - reference/formats.md
      - reference/manifests.md
      - reference/stored-format.md
      - reference/limits.md
      - reference/performance.md
  - Developers:
      - developers/architecture.md
