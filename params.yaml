# Every key is explained in docs/parameters.md.

profile: quick # quick, cpu or paper

# Papers ask for data by role. A profile casts a data set in each role, or null to leave it out.
profiles:
  quick:
    seeds: [0, 1]
    data:
      commutator: {set: generated-commutator, size: [160, 64], test: cross-validate, folds: 4}
      tile: {set: generated-tile, size: [96, 96], test: 0.34, folds: 3}
      steel: {set: generated-steel, size: [64, 64], test: 0.2, folds: 4}
      road: null
      solar: null
      strip: null
      texture: null
  cpu:
    seeds: [0, 1, 2]
    data:
      commutator: {set: kolektor-sdd, size: [704, 256], test: cross-validate, folds: 5}
      tile: {set: magnetic-tile, size: [256, 256], test: 0.33, folds: 5}
      steel: {set: neu-seg, size: [200, 200], test: 0.2, folds: 8}
      road: {set: crack-forest, size: [320, 480], test: 0.3, folds: 5}
      solar: {set: elpv, size: [200, 200], test: 0.2, folds: 4}
      strip: null
      texture: null
  paper:
    seeds: [0, 1, 2]
    data:
      commutator: {set: kolektor-sdd2, size: [704, 256], test: official, folds: 10}
      tile: {set: mvtec-tile, size: [840, 840], test: official, folds: 5}
      steel: {set: neu-seg, size: [200, 200], test: 0.2, folds: 8}
      road: {set: crack-forest, size: [320, 480], test: 0.3, folds: 5}
      solar: {set: elpv, size: [200, 200], test: 0.2, folds: 4}
      strip: {set: severstal, size: [256, 1600], test: 0.1, folds: 5}
      texture: {set: dagm, size: [512, 512], test: official, folds: 5}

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
