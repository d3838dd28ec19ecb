# folder → check → fetch → prepare → inputs → train and measure → chapter and tables; see docs/architecture.md.
# `profile` is a matrix of one, which puts it into every stage's name. dvc.lock thus keeps the
# profiles side by side.
vars:
  - roles: [commutator, tile, magnet, steel, road, solar, strip, texture]

stages:
  folder:
    foreach: ${folders}
    do:
      cmd: python -m defectlab.study folder ${key}
      deps:
        - ${item}
        - src/defectlab/data
      outs:
        - data/folders/${key}.json: {cache: false}

  check:
    matrix: &profile
      profile: ["${profile}"]
    cmd: python -m defectlab.study check --profile ${item.profile}
    deps:
      - data/folders
      - params.yaml
    outs:
      # Always the same bytes: it puts this stage first and makes no other stale.
      - data/params.ok: {cache: false}

  fetch:
    matrix: &roles
      profile: ["${profile}"]
      role: ${roles}
    cmd: python -m defectlab.study fetch ${item.role} --profile ${item.profile}
    deps:
      - data/folders
      - data/params.ok
      - src/defectlab/data/fetch.py
      - src/defectlab/data/folders.py
      - src/defectlab/data/sets
      - src/defectlab/data/surfaces.py
    params:
      - profiles.${item.profile}.data.${item.role}
    outs:
      - data/raw/${item.profile}/${item.role}: {cache: false}

  prepare:
    matrix: *roles
    cmd: python -m defectlab.study prepare ${item.role} --profile ${item.profile}
    deps:
      - data/raw/${item.profile}/${item.role}
      - src/defectlab/data
      - src/defectlab/storage.py
    params:
      - profiles.${item.profile}.data.${item.role}
    outs:
      - data/prepared/${item.profile}/${item.role}: {cache: false}
      - data/splits/${item.profile}/${item.role}: {cache: false}

  audit-data:
    matrix: *profile
    cmd: python -m defectlab.study run data-audit --profile ${item.profile}
    deps:
      - data/splits/${item.profile}
      - notebooks/data-audit.ipynb
      - src/defectlab/data
      - src/defectlab/evaluation/intervals.py
      - src/defectlab/evaluation/segmentation.py
      - src/defectlab/study/audit.py
    metrics:
      - reports/${item.profile}/runs/data/audit/metrics.json: {cache: false}
    outs:
      - reports/${item.profile}/runs/data/audit/record: {cache: false}
      - reports/${item.profile}/executed/data-audit.ipynb: {cache: false}

  # One file a paper: its defaults, budget and seeds, and digests of its splits and code. The
  # file changes only when they do, so other edits make no training stale.
  inputs:
    matrix: *profile
    cmd: python -m defectlab.study inputs --profile ${item.profile}
    deps:
      - data/splits/${item.profile}
      - params.yaml
      - src/defectlab
    outs:
      - reports/${item.profile}/runs/inputs: {cache: false}

  train-gaussians:
    matrix:
      profile: ["${profile}"]
      variant: ${gaussians.variants}
    cmd: python -m defectlab.study run gaussians-train --variant ${item.variant} --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs/gaussians.json
      - notebooks/gaussians-train.ipynb
    params:
      - gaussians.variants.${item.variant}
    metrics:
      - reports/${item.profile}/runs/gaussians/${item.variant}/metrics.json: {cache: false}
    outs:
      - reports/${item.profile}/runs/gaussians/${item.variant}/record: {cache: false}
      # Git ignores the quick profile's, so a fresh clone trains that profile again.
      - reports/${item.profile}/executed/gaussians-train-${item.variant}.ipynb: {cache: false}

  train-pga-net:
    matrix:
      profile: ["${profile}"]
      variant: ${pga-net.variants}
    cmd: python -m defectlab.study run pga-net-train --variant ${item.variant} --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs/pga-net.json
      - notebooks/pga-net-train.ipynb
    params:
      - pga-net.variants.${item.variant}
    metrics:
      - reports/${item.profile}/runs/pga-net/${item.variant}/metrics.json: {cache: false}
    outs:
      - reports/${item.profile}/runs/pga-net/${item.variant}/record: {cache: false}
      - reports/${item.profile}/executed/pga-net-train-${item.variant}.ipynb: {cache: false}

  train-res-unet:
    matrix:
      profile: ["${profile}"]
      variant: ${res-unet.variants}
    cmd: python -m defectlab.study run res-unet-train --variant ${item.variant} --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs/res-unet.json
      - notebooks/res-unet-train.ipynb
    params:
      - res-unet.variants.${item.variant}
    metrics:
      - reports/${item.profile}/runs/res-unet/${item.variant}/metrics.json: {cache: false}
    outs:
      - reports/${item.profile}/runs/res-unet/${item.variant}/record: {cache: false}
      - reports/${item.profile}/executed/res-unet-train-${item.variant}.ipynb: {cache: false}

  train-lr-cae:
    matrix:
      profile: ["${profile}"]
      variant: ${lr-cae.variants}
    cmd: python -m defectlab.study run lr-cae-train --variant ${item.variant} --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs/lr-cae.json
      - notebooks/lr-cae-train.ipynb
    params:
      - lr-cae.variants.${item.variant}
    metrics:
      - reports/${item.profile}/runs/lr-cae/${item.variant}/metrics.json: {cache: false}
    outs:
      - reports/${item.profile}/runs/lr-cae/${item.variant}/record: {cache: false}
      - reports/${item.profile}/executed/lr-cae-train-${item.variant}.ipynb: {cache: false}

  train-parallel-se:
    matrix:
      profile: ["${profile}"]
      variant: ${parallel-se.variants}
    cmd: python -m defectlab.study run parallel-se-train --variant ${item.variant} --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs/parallel-se.json
      - notebooks/parallel-se-train.ipynb
    params:
      - parallel-se.variants.${item.variant}
    metrics:
      - reports/${item.profile}/runs/parallel-se/${item.variant}/metrics.json: {cache: false}
    outs:
      - reports/${item.profile}/runs/parallel-se/${item.variant}/record: {cache: false}
      - reports/${item.profile}/executed/parallel-se-train-${item.variant}.ipynb: {cache: false}

  train-fast-detector:
    matrix:
      profile: ["${profile}"]
      variant: ${fast-detector.variants}
    cmd: python -m defectlab.study run fast-train --method fast-detector --variant ${item.variant} --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs/fast-detector.json
      - notebooks/fast-train.ipynb
    params:
      - fast-detector.variants.${item.variant}
    metrics:
      - reports/${item.profile}/runs/fast-detector/${item.variant}/metrics.json: {cache: false}
    outs:
      - reports/${item.profile}/runs/fast-detector/${item.variant}/record: {cache: false}
      - reports/${item.profile}/executed/fast-train-fast-detector-${item.variant}.ipynb: {cache: false}

  train-fast-segmenter:
    matrix:
      profile: ["${profile}"]
      variant: ${fast-segmenter.variants}
    cmd: python -m defectlab.study run fast-train --method fast-segmenter --variant ${item.variant} --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs/fast-segmenter.json
      - notebooks/fast-train.ipynb
    params:
      - fast-segmenter.variants.${item.variant}
    metrics:
      - reports/${item.profile}/runs/fast-segmenter/${item.variant}/metrics.json: {cache: false}
    outs:
      - reports/${item.profile}/runs/fast-segmenter/${item.variant}/record: {cache: false}
      - reports/${item.profile}/executed/fast-train-fast-segmenter-${item.variant}.ipynb: {cache: false}

  train-fast-classifier:
    matrix:
      profile: ["${profile}"]
      variant: ${fast-classifier.variants}
    cmd: python -m defectlab.study run fast-train --method fast-classifier --variant ${item.variant} --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs/fast-classifier.json
      - notebooks/fast-train.ipynb
    params:
      - fast-classifier.variants.${item.variant}
    metrics:
      - reports/${item.profile}/runs/fast-classifier/${item.variant}/metrics.json: {cache: false}
    outs:
      - reports/${item.profile}/runs/fast-classifier/${item.variant}/record: {cache: false}
      - reports/${item.profile}/executed/fast-train-fast-classifier-${item.variant}.ipynb: {cache: false}

  measure:
    matrix:
      profile: ["${profile}"]
      paper: [pga-net, res-unet, lr-cae, parallel-se]
    cmd: python -m defectlab.study measure ${item.paper} --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs/${item.paper}.json
      - src/defectlab/study/costs.py
    params:
      - ${item.paper}.variants
    outs:
      - reports/${item.profile}/runs/costs/${item.paper}/record: {cache: false}

  measure-summary:
    matrix: *profile
    cmd: python -m defectlab.study measure summary --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/inputs
      - src/defectlab/study/entrants.py
      - src/defectlab/study/latencies.py
    params: &variants
      - gaussians.variants
      - pga-net.variants
      - res-unet.variants
      - lr-cae.variants
      - parallel-se.variants
      - fast-detector.variants
      - fast-segmenter.variants
      - fast-classifier.variants
    outs:
      - reports/${item.profile}/runs/costs/summary/record: {cache: false}

  chapter-data:
    matrix: *profile
    cmd: python -m defectlab.study chapter data --profile ${item.profile}
    deps:
      - data/splits/${item.profile}
      - reports/${item.profile}/runs/data
      - notebooks/data.ipynb
      - src/defectlab/study/chapters/common
      - src/defectlab/study/chapters/data.py
    outs:
      - reports/${item.profile}/notebooks/data.ipynb: {cache: false}
      - reports/${item.profile}/figures/data: {cache: false}

  chapter-gaussians:
    matrix: *profile
    cmd: python -m defectlab.study chapter gaussians --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/gaussians
      - notebooks/gaussians.ipynb
      - src/defectlab/evaluation
      - src/defectlab/study/chapters/common
      - src/defectlab/study/chapters/gaussians
      - src/defectlab/study/claims.py
    params:
      - claims
      - gaussians.variants
    outs:
      - reports/${item.profile}/notebooks/gaussians.ipynb: {cache: false}
      - reports/${item.profile}/figures/gaussians: {cache: false}

  chapter-pga-net:
    matrix: *profile
    cmd: python -m defectlab.study chapter pga-net --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/pga-net
      - reports/${item.profile}/runs/costs/pga-net
      - reports/${item.profile}/runs/data
      - notebooks/pga-net.ipynb
      - src/defectlab/evaluation
      - src/defectlab/study/chapters/common
      - src/defectlab/study/chapters/networks
      - src/defectlab/study/chapters/supervised
      - src/defectlab/study/claims.py
    params:
      - claims
      - pga-net.variants
    outs:
      - reports/${item.profile}/notebooks/pga-net.ipynb: {cache: false}
      - reports/${item.profile}/figures/pga-net: {cache: false}

  chapter-res-unet:
    matrix: *profile
    cmd: python -m defectlab.study chapter res-unet --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/res-unet
      - reports/${item.profile}/runs/costs/res-unet
      - notebooks/res-unet.ipynb
      - src/defectlab/evaluation
      - src/defectlab/study/chapters/common
      - src/defectlab/study/chapters/networks
      - src/defectlab/study/chapters/supervised
      - src/defectlab/study/claims.py
    params:
      - claims
      - res-unet.variants
    outs:
      - reports/${item.profile}/notebooks/res-unet.ipynb: {cache: false}
      - reports/${item.profile}/figures/res-unet: {cache: false}

  chapter-lr-cae:
    matrix: *profile
    cmd: python -m defectlab.study chapter lr-cae --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/lr-cae
      - reports/${item.profile}/runs/costs/lr-cae
      - reports/${item.profile}/runs/gaussians/main
      - notebooks/lr-cae.ipynb
      - src/defectlab/evaluation
      - src/defectlab/study/chapters/common
      - src/defectlab/study/chapters/networks
      - src/defectlab/study/chapters/lr_cae
      - src/defectlab/study/claims.py
    params:
      - claims
      - lr-cae.variants
    outs:
      - reports/${item.profile}/notebooks/lr-cae.ipynb: {cache: false}
      - reports/${item.profile}/figures/lr-cae: {cache: false}

  chapter-parallel-se:
    matrix: *profile
    cmd: python -m defectlab.study chapter parallel-se --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs/parallel-se
      - reports/${item.profile}/runs/costs/parallel-se
      - notebooks/parallel-se.ipynb
      - src/defectlab/evaluation
      - src/defectlab/study/chapters/common
      - src/defectlab/study/chapters/networks
      - src/defectlab/study/chapters/parallel_se
      - src/defectlab/study/claims.py
    params:
      - claims
      - parallel-se.variants
    outs:
      - reports/${item.profile}/notebooks/parallel-se.ipynb: {cache: false}
      - reports/${item.profile}/figures/parallel-se: {cache: false}

  chapter-fast:
    matrix: *profile
    cmd: python -m defectlab.study chapter fast --profile ${item.profile}
    deps:
      - reports/benchmarks/speed.csv
      - reports/${item.profile}/runs/fast-detector
      - reports/${item.profile}/runs/fast-segmenter
      - reports/${item.profile}/runs/fast-classifier
      - reports/${item.profile}/runs/gaussians/main
      - reports/${item.profile}/runs/pga-net/main
      - reports/${item.profile}/runs/res-unet/main
      - reports/${item.profile}/runs/lr-cae/main
      - reports/${item.profile}/runs/parallel-se/main
      - notebooks/fast.ipynb
      - src/defectlab/evaluation
      - src/defectlab/study/chapters/common
      - src/defectlab/study/chapters/fast
    params:
      - fast-detector.variants
      - fast-segmenter.variants
      - fast-classifier.variants
    outs:
      - reports/${item.profile}/notebooks/fast.ipynb: {cache: false}
      - reports/${item.profile}/figures/fast: {cache: false}

  tables:
    matrix: *profile
    cmd: python -m defectlab.study tables --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs
      - src/defectlab/evaluation
      - src/defectlab/study/chapters
      - src/defectlab/study/claims.py
      - src/defectlab/study/tables.py
    params:
      - claims
      - gaussians.variants
      - pga-net.variants
      - res-unet.variants
      - lr-cae.variants
      - parallel-se.variants
      - fast-detector.variants
      - fast-segmenter.variants
      - fast-classifier.variants
    outs:
      - reports/${item.profile}/tables/results.csv: {cache: false}
      - reports/${item.profile}/tables/claims.csv: {cache: false}

  chapter-summary:
    matrix: *profile
    cmd: python -m defectlab.study chapter summary --profile ${item.profile}
    deps:
      - reports/${item.profile}/runs
      - reports/${item.profile}/tables/claims.csv
      - notebooks/summary.ipynb
      - src/defectlab/evaluation
      - src/defectlab/study/chapters/common
      - src/defectlab/study/chapters/summary
      - src/defectlab/study/entrants.py
    params: *variants
    outs:
      - reports/${item.profile}/notebooks/summary.ipynb: {cache: false}
      - reports/${item.profile}/figures/summary: {cache: false}
