# `pre-commit install` runs these before each commit. They use the tools that `make dev` put in .venv.
repos:
  - repo: local
    hooks:
      - {id: ruff, name: ruff, entry: .venv/bin/ruff check --fix, language: system, types_or: [python, pyi]}
      - {id: ruff-format, name: ruff format, entry: .venv/bin/ruff format, language: system, types_or: [python, pyi]}
      - {id: clang-format, name: clang-format, entry: .venv/bin/clang-format -i, language: system, files: '\.[ch](pp)?$'}
      - {id: mypy, name: mypy, entry: .venv/bin/mypy, language: system, files: ^src/, pass_filenames: false}
      - {id: layers, name: import layers, entry: .venv/bin/lint-imports, language: system, files: ^src/, pass_filenames: false}
