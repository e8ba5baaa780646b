import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def geotiff():
    """Write (band, y, x) or (y, x) with GDAL, by default at (500000, 4000000) with pixels of 10 x 20 m."""
    import rasterio

    def write(name, bands, crs="EPSG:32633", place=(10, 0, 5e5, 0, -20, 4e6), then=None, **options):
        bands = np.reshape(bands, (-1, *bands.shape[-2:]))
        count, height, width = bands.shape
        driver, transform = options.pop("driver", "GTiff"), rasterio.Affine(*place)
        with rasterio.open(
            name, "w", driver, width, height, count, crs, transform, bands.dtype, **options
        ) as file:
            file.write(bands)
            if then:
                then(file)
        return name

    return write
