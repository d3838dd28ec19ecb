"""Every data set by name. A new one is a module here and a line below."""

from defectlab.data.sets import (
    crack_forest,
    dagm,
    elpv,
    generated,
    kolektor_sdd,
    kolektor_sdd2,
    magnetic_tile,
    mvtec_tile,
    neu_seg,
    severstal,
)

PUBLIC = {
    source.name: source
    for source in (
        crack_forest.SOURCE,
        dagm.SOURCE,
        elpv.SOURCE,
        generated.COMMUTATOR,
        generated.SOLAR,
        generated.STEEL,
        generated.TILE,
        kolektor_sdd.SOURCE,
        kolektor_sdd2.SOURCE,
        magnetic_tile.SOURCE,
        mvtec_tile.SOURCE,
        neu_seg.SOURCE,
        severstal.SOURCE,
        severstal.SAMPLE,
    )
}
SOURCES = dict(PUBLIC)  # and the folders that params.yaml names, once it has been read
