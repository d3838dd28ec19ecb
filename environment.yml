# Dependencies are listed in pyproject.toml and pinned in requirements.txt.
name: defectlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable .
