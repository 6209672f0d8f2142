# Set up with `make hooks`. The hooks run the tools in .venv, so they agree with `make lint` and with CI.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^(jethro|services)/.*\.pyi?$
        pass_filenames: false
      - id: imports
        name: import contracts
        entry: .venv/bin/lint-imports
        language: system
        files: ^(jethro|services)/.*\.py$|^pyproject\.toml$
        pass_filenames: false
      - id: protos
        name: protos are compatible, and their code is current
        entry: make check-proto
        language: system
        files: ^(proto|jethro/v1)/
        pass_filenames: false
