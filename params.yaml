# Every key is explained in docs/parameters.md.

profile: quick # quick, cpu or paper

# Folders of your own, as `name: path`. A role's `set` can then be that name.
folders: {}

# Papers ask for data by role. A profile casts a data set in each role, or null to leave it out.
profiles:
  quick:
    seeds: [0, 1]
    data:
      commutator: {set: generated-commutator, size: [160, 64], test: cross-validate, folds: 4}
      tile: {set: generated-tile, size: [96, 96], test: 0.34, folds: 3}
      magnet: null
      steel: {set: generated-steel, size: [64, 64], test: 0.2, folds: 4}
      road: null
      solar: {set: generated-solar, size: [64, 64], test: 0.2, folds: 4}
      strip: null
      texture: null
    gaussians: {seeds: 2}
    pga-net:
      budget: {steps: 30, batch: 4, crop: [64, 64], focus: 0.5, rate: 0.003, encoder_rate: 0.0,
        decay: cosine, checks: 2, precision: mixed, width: 8, seeds: 1}
      roles: {home: [steel], others: [tile], baselines: [steel]}
    res-unet:
      budget: {steps: 30, batch: 4, crop: [64, 64], focus: 0.5, rate: 0.01, encoder_rate: 0.0,
        decay: cosine, checks: 2, precision: mixed, width: 8, seeds: 1}
      roles: {home: [tile], others: [steel], both: [tile], verdicts: [tile]}
    lr-cae:
      budget: {steps: 40, batch: 8, patch: 32, colour: false, rate: 0.001, encoder_rate: 1.0,
        decay: none, checks: 20, precision: mixed, width: 8, seeds: 1}
      roles: {home: [tile]}
    parallel-se:
      budget: {steps: 60, batch: 10, optimizer: sgd, stem_stride: 2, rate: 0.05, encoder_rate: 1.0,
        decay: cosine, checks: 2, precision: mixed, width: 8, seeds: 2}
      roles: {home: [solar]}
    fast-detector:
      budget: {steps: 30, batch: 8, megapixels: 0.3, rate: 0.01, encoder_rate: 0.0, decay: cosine,
        checks: 1, precision: mixed, width: 32, seeds: 1}
      roles: {home: [tile]}
    fast-segmenter:
      budget: {steps: 120, batch: 4, crop: [64, 64], focus: 0.7, rate: 0.008, encoder_rate: 0.3,
        decay: cosine, checks: 2, precision: full, width: 32, seeds: 1}
      roles: {home: [steel], others: [tile], few: [steel]}
    fast-classifier:
      budget: {steps: 30, batch: 16, rate: 0.004, encoder_rate: 0.3, decay: cosine, checks: 1,
        precision: full, width: 128, seeds: 1}
      roles: {home: [solar]}
  cpu:
    seeds: [0, 1, 2, 3, 4]
    data:
      commutator: {set: kolektor-sdd, size: [704, 256], test: cross-validate, folds: 5}
      tile: {set: magnetic-tile, size: [256, 256], test: 0.33, folds: 5}
      magnet: null
      steel: {set: neu-seg, size: [200, 200], test: 0.2, folds: 8}
      road: {set: crack-forest, size: [320, 480], test: 0.3, folds: 5}
      solar: {set: elpv, size: [200, 200], test: 0.2, folds: 4}
      strip: null
      texture: null
    gaussians: {seeds: 3}
    pga-net:
      budget: {steps: 900, batch: 8, crop: [96, 96], focus: 0.33, rate: 0.003, encoder_rate: 0.03,
        decay: cosine, checks: 10, precision: mixed, width: 16, seeds: 3}
      roles: {home: [steel], others: [tile, road], baselines: [steel]}
    res-unet:
      budget: {steps: 1500, batch: 8, crop: [128, 128], focus: 0.33, rate: 0.002, encoder_rate: 1.0,
        decay: cosine, checks: 10, precision: mixed, width: 8, seeds: 3}
      roles: {home: [steel], others: [tile], both: [steel, tile], verdicts: [tile]}
    lr-cae:
      budget: {steps: 2000, batch: 16, patch: 64, colour: false, rate: 0.0001, encoder_rate: 1.0,
        decay: none, checks: 500, precision: mixed, width: 16, seeds: 3}
      roles: {home: [tile]}
    parallel-se:
      budget: {steps: 1500, batch: 20, optimizer: sgd, stem_stride: 2, rate: 0.05, encoder_rate: 1.0,
        decay: cosine, checks: 10, precision: mixed, width: 16, seeds: 5}
      roles: {home: [solar]}
    fast-detector:
      budget: {steps: 200, batch: 8, megapixels: 16.0, rate: 0.01, encoder_rate: 0.0, decay: cosine,
        checks: 1, precision: mixed, width: 32, seeds: 3}
      roles: {home: [commutator, tile]}
    fast-segmenter:
      budget: {steps: 2000, batch: 12, crop: [96, 96], focus: 0.7, rate: 0.008, encoder_rate: 0.3,
        decay: cosine, checks: 5, precision: full, width: 32, seeds: 3}
      roles: {home: [steel], others: [tile, road], few: [steel, tile]}
    fast-classifier:
      budget: {steps: 250, batch: 16, rate: 0.004, encoder_rate: 0.3, decay: cosine, checks: 1,
        precision: full, width: 128, seeds: 5}
      roles: {home: [solar]}
  paper:
    seeds: [0, 1, 2, 3, 4]
    data:
      commutator: {set: kolektor-sdd2, size: [704, 256], test: official, folds: 10}
      tile: {set: mvtec-tile, size: [840, 840], test: official, folds: 5}
      magnet: {set: magnetic-tile, size: [256, 256], test: 0.33, folds: 5}
      steel: {set: neu-seg, size: [200, 200], test: 0.2, folds: 8}
      road: {set: crack-forest, size: [320, 480], test: 0.3, folds: 5}
      solar: {set: elpv, size: [200, 200], test: 0.2, folds: 4}
      strip: {set: severstal, size: [256, 1600], test: 0.1, folds: 5}
      texture: {set: dagm, size: [512, 512], test: official, folds: 5}
    gaussians: {seeds: 3}
    pga-net:
      budget: {steps: 100000, batch: 5, crop: [192, 192], focus: 0.33, rate: 0.00001,
        encoder_rate: 1.0, decay: none, checks: 20, precision: mixed, width: 64, seeds: 3}
      roles: {home: [steel], others: [magnet, road, texture],
        baselines: [steel, magnet, road, texture]}
    res-unet:
      budget: {steps: 35000, batch: 16, crop: [256, 1600], focus: 0.0, rate: 0.0005,
        encoder_rate: 1.0, decay: none, checks: 60, precision: mixed, width: 16, seeds: 3}
      roles: {home: [strip], others: [], both: [strip], verdicts: [strip]}
    lr-cae:
      budget: {steps: 20000, batch: 32, patch: 64, colour: true, rate: 0.0001, encoder_rate: 1.0,
        decay: none, checks: 2000, precision: mixed, width: 16, seeds: 3}
      roles: {home: [tile]}
    parallel-se:
      budget: {steps: 140000, batch: 20, optimizer: sgd, stem_stride: 1, rate: 0.001,
        encoder_rate: 1.0, decay: none, checks: 70, precision: mixed, width: 16, seeds: 5}
      roles: {home: [solar]}
    fast-detector:
      budget: {steps: 200, batch: 8, megapixels: 16.0, rate: 0.01, encoder_rate: 0.0, decay: cosine,
        checks: 1, precision: mixed, width: 32, seeds: 3}
      roles: {home: [commutator, tile]}
    fast-segmenter:
      budget: {steps: 2000, batch: 12, crop: [96, 96], focus: 0.7, rate: 0.008, encoder_rate: 0.3,
        decay: cosine, checks: 5, precision: full, width: 32, seeds: 3}
      roles: {home: [steel], others: [magnet, road, texture, strip], few: [steel, magnet]}
    fast-classifier:
      budget: {steps: 250, batch: 16, rate: 0.004, encoder_rate: 0.3, decay: cosine, checks: 1,
        precision: full, width: 128, seeds: 5}
      roles: {home: [solar]}

# Both thresholds are set on held-out good images from the training side.
calibration:
  false_reject_rate: 0.05
  false_pixel_rate: 0.001

claims:
  tolerance: 0.01 # a figure counts as reproduced if ours is at most this far below it

gaussians:
  defaults:
    method: gaussians
    backbone: efficientnet_b4
    strides: [8, 16, 32]
    epsilon: 0.01
    shared: false
    fraction: 1.0
    scaling: train
    fusion: product
    smoothing: 0.0
  # A variant lists what it changes. Add a line to add a row to the chapter.
  variants:
    main: {}

    efficientnet-b0: {backbone: efficientnet_b0}
    resnet-18: {backbone: resnet18}
    resnet-50: {backbone: resnet50}
    wide-resnet-50: {backbone: wide_resnet50}
    squeezenet: {backbone: squeezenet, optional: true}

    fraction-50: {fraction: 0.5}
    fraction-30: {fraction: 0.3}
    fraction-10: {fraction: 0.1}
    fraction-3: {fraction: 0.03}

    module-4: {strides: [8]}
    module-5: {strides: [16]}
    module-7: {strides: [32]}

    scaled-per-image: {scaling: image}
    scaled-on-test: {scaling: test}
    unscaled: {scaling: none}

    sum: {fusion: sum}
    shared-gaussian: {shared: true}

    spade: {method: spade, backbone: wide_resnet50, neighbours: 50, gallery: 5,
      fusion: sum, scaling: none, smoothing: 4.0}
    padim: {method: padim, backbone: resnet18, strides: [4, 8, 16], channels: 100,
      scaling: none, smoothing: 4.0}
    padim-b4: {method: padim, channels: 100, scaling: none, smoothing: 4.0}
    padim-b4-all-channels: {method: padim, channels: 440, scaling: none, smoothing: 4.0}
    patchcore: {method: patchcore, backbone: wide_resnet50, strides: [8, 16], bank: 5000,
      scaling: none, smoothing: 4.0}

pga-net:
  defaults:
    data: home
    encoder: vgg16
    pretrained: true
    fusion: pyramid
    shrink: conv
    attention: true
    refinement: true
    deep_supervision: true
    combine: conv
    output: fused
    augmentation: flips
    threshold: 0.5
  variants:
    main: {}
    main-elsewhere: {data: others, seeds: 1}
    main-released: {split: released, seeds: 1}

    # These five read main's own network, and train nothing.
    dec-1s: {output: 1}
    dec-2s: {output: 2}
    dec-4s: {output: 4}
    dec-8s: {output: 8}
    dec-16s: {output: 16}

    max-pool: {shrink: max-pool}
    no-refinement: {refinement: false}
    no-attention: {attention: false}
    no-deep-supervision: {deep_supervision: false, seeds: 1}

    unet-fusion: {fusion: unet}
    dla-fusion: {fusion: dla}
    dss-fusion: {fusion: dss}

    fcn: {method: fcn, data: baselines, seeds: 1}
    segnet: {method: segnet, data: baselines, seeds: 1}
    pspnet: {method: pspnet, data: baselines, seeds: 1}
    deeplab: {method: deeplab, data: baselines, seeds: 1}
    refinenet: {method: refinenet, data: baselines, seeds: 1}

res-unet:
  # The plain Res18-UNet. Each variant names what it adds.
  defaults:
    data: home
    encoder: resnet18
    pretrained: true
    links: none
    decoder_norm: true
    augmentation: none
    loss: bce
    defect_weight: 2.0
    dice_share: 0.5
    threshold: 0.5
  variants:
    main: {augmentation: full, loss: bd, links: add}
    main-elsewhere: {augmentation: full, loss: bd, links: add, data: others}

    unet: {method: unet, pretrained: false}
    res18: {data: both}
    res18-aug: {augmentation: full, data: both}
    res18-bd: {loss: bd, data: both}
    res18-links: {links: add}
    res18-aug-bd: {augmentation: full, loss: bd}
    res50: {encoder: resnet50, data: both}
    res50-aug-bd: {encoder: resnet50, augmentation: full, loss: bd, data: both}
    res50-aug-bd-links: {encoder: resnet50, augmentation: full, loss: bd, links: add, seeds: 1}

    res18-threshold: {threshold: validation, data: both} # reads res18's own network
    res18-scratch: {pretrained: false, seeds: 1}

    # The classifiers learn next to nothing at the segmenters' rate, nor AlexNet in their steps.
    alexnet: {method: alexnet, pretrained: false, rate: 0.0002, steps_times: 3, augmentation: full,
      data: verdicts, seeds: 1}
    densenet: {method: densenet, rate: 0.0005, augmentation: full, data: verdicts, seeds: 1}
    xception: {method: xception, pretrained: false, augmentation: full, loss: bd, seeds: 1}
    mask-rcnn: {method: mask-rcnn, augmentation: full, seeds: 1}

lr-cae:
  defaults:
    data: home
    depth: 3
    code: 64
    skips: true
    dropout: 0.1
    noise: 2.0
    denoising: false
    lighting: 0.0
    switch: 0.82
    stop: 0.85
    penalty: 0.0000001
    rim: 8
    window: 63
    overlap: 0.1
  variants:
    main: {}

    mse-only: {switch: 0.0}
    ssim-only: {switch: 1.0}
    no-skips: {skips: false}
    deeper: {depth: 5}
    smooth-lighting: {lighting: 8.0}

    stop-80: {stop: 0.8}
    stop-87: {stop: 0.87}
    stop-90: {stop: 0.9}
    stop-95: {stop: 0.95}

    denoising: {denoising: true, noise: 10.0, switch: 0.0, stop: 1.0, skips: false, code: 0}
    blur: {method: blur, sigma: 5.0}

parallel-se:
  defaults:
    data: home
    kernels: [1, 3, 5]
    se: true
    ratio: 16
    asymmetric: true
    momentum: 0.9
    weight_decay: 0.0002
    augmentation: flips
  variants:
    main: {}
    no-se: {se: false}
    ratio-4: {ratio: 4}
    no-asymmetric: {asymmetric: false}
    # A CPU trains its 5×5 depthwise layers faster in full precision.
    mobilenet: {method: pretrained, backbone: mobilenet_v3_small, optimizer: adam, rate: 0.001,
      precision: full}

# Our own methods. `main` is what `defectlab fit` trains; most other variants take a step back.
fast-detector:
  defaults:
    data: home
    backbone: mobilenet_v3_large
    strides: [16, 32]
    pooling: true
    epsilon: 0.1
    marked: 0
  variants:
    main: {}
    five-marked: {marked: 5}
    twenty-marked: {marked: 20}
    no-forgeries: {megapixels: 0.0, seeds: 1}
    no-pooling: {pooling: false, seeds: 1}

fast-segmenter:
  defaults:
    data: home
    backbone: mobilenet_v3_large
    pretrained: true
    deepest: 16
    dice_share: 0.5
    augmentation: full
    threshold: 0.5
  variants:
    main: {}
    main-elsewhere: {data: others, seeds: 1}
    no-dice: {dice_share: 0.0, seeds: 1}
    frozen: {encoder_rate: 0.0, seeds: 1}

    # With one check, no validation label has a say.
    five-marked: {marked: 5, checks: 1, data: few}
    twenty-marked: {marked: 20, checks: 1, data: few}
    eighty-marked: {marked: 80, checks: 1, data: few}

fast-classifier:
  defaults:
    data: home
    backbone: mobilenet_v3_large
    frozen: 8
    sharpness: 1.0
    augmentation: flips
  variants:
    main: {}
    plain-mean: {sharpness: 0.0}
    frozen: {frozen: 32}
