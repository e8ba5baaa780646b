"""No file makes us ask another host for anything. The host here is a server of the test's own."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

import texwidgets as tw

GREY = np.arange(48, dtype="u1").reshape(6, 8)
SERVER = """
import http.server, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        open(sys.argv[1], "a").write(self.path + "\\n")
        self.send_error(404)
    do_HEAD = do_GET
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """In a process of its own, since GDAL holds Python's lock while it waits."""
    log = tmp_path_factory.mktemp("server") / "requests"
    command = [sys.executable, "-c", SERVER, log]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        yield f"http://127.0.0.1:{process.stdout.readline().strip()}", log
        process.terminate()


@pytest.fixture
def url(server, monkeypatch):
    address, log = server
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1")
    log.write_text("")
    yield f"{address}/a.tif"
    assert log.read_text() == ""


def vrt(source):
    band = f"<SimpleSource><SourceFilename>{source}</SourceFilename></SimpleSource>"
    flags = '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>'
    inside = f'{flags}<VRTRasterBand band="1" dataType="Byte">{band}</VRTRasterBand>'
    return f'<VRTDataset rasterXSize="8" rasterYSize="6">{inside}</VRTDataset>'


def test_the_server_would_notice(server, url):
    import rasterio

    Path("a.vrt").write_text(vrt(url))
    with pytest.raises(rasterio.errors.RasterioError), pytest.warns(), rasterio.open("a.vrt") as file:
        file.read()
    assert "a.tif" in server[1].read_text()
    server[1].write_text("")


@pytest.mark.parametrize("prefix", ["", "/vsicurl/", "zip+", "/vsizip//vsicurl/"])
def test_a_url_is_not_a_path(url, prefix):
    for call in (tw.read_image, tw.read_folder, tw.equalize, lambda path: tw.write_image(GREY, path)):
        with pytest.raises(ValueError, match="not a path"):
            call(prefix + url)
    with pytest.raises(ValueError, match="not a path"):
        tw.equalize(GREY, mask=prefix + url)


@pytest.mark.parametrize("name", ["a.vrt", "a.tif", "a.jp2"])
def test_a_vrt_is_not_followed_under_any_name(url, name):
    Path(name).write_text(vrt(f"/vsicurl/{url}"))
    with pytest.raises(ValueError, match="not followed"):
        tw.read_image(name)


@pytest.mark.parametrize("beside", ["a.tif.msk", "a.tif.ovr", "A.TIF.MSK", "a.tif.aux.xml"])
def test_a_file_beside_a_geotiff_is_not_followed(url, geotiff, beside):
    overviews = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{url}</MDI></Metadata>'
    geotiff("a.tif", GREY)
    Path(beside).write_text(f"<PAMDataset>{overviews}</PAMDataset>" if "xml" in beside else vrt(url))
    with pytest.raises(ValueError, match="not followed"):
        tw.read_image("a.tif")


@pytest.mark.parametrize(
    "target", ["{url}", "/vsicurl/{url}", "{folder}/a.raw", "../a.raw", "LIST\n../a.raw"]
)
def test_a_header_finds_its_data_only_beside_it(url, target, tmp_path):
    pytest.importorskip("SimpleITK")
    Path("a.raw").write_bytes(GREY.tobytes())
    Path("in").mkdir()
    target = target.format(url=url, folder=tmp_path)
    headers = {
        "in/a.nhdr": f"NRRD0004\ntype: uint8\ndimension: 2\nsizes: 8 6\nencoding: raw\ndata file: {target}\n",
        "in/a.mhd": f"NDims = 2\nDimSize = 8 6\nElementType = MET_UCHAR\nElementDataFile = {target}\n",
    }
    for name, text in headers.items():
        Path(name).write_text(text)
        with pytest.raises(ValueError, match="not followed"):
            tw.read_image(name)


def test_the_parts_of_an_ome_set_are_found_only_beside_it(url):
    def write(name, own, other):
        parts = "".join(
            f'<TiffData FirstZ="{z}" IFD="0"><UUID FileName="{file}">urn:uuid:{z}</UUID></TiffData>'
            for z, file in enumerate(("a.ome.tif", other))
        )
        sizes = 'SizeX="8" SizeY="6" SizeZ="2" SizeC="1" SizeT="1" DimensionOrder="XYZCT" Type="uint8"'
        text = f'<OME UUID="urn:uuid:{own}"><Image><Pixels {sizes}>{parts}</Pixels></Image></OME>'
        tifffile.imwrite(name, GREY + own, description=f'<?xml version="1.0"?>{text}', metadata=None)

    write("a.ome.tif", 0, url)
    with pytest.raises(ValueError, match="not followed"):
        tw.read_image("a.ome.tif")
    write("a.ome.tif", 0, "b.ome.tif")
    with pytest.raises(ValueError, match="lacks planes"):
        tw.read_image("a.ome.tif")
    write("b.ome.tif", 1, "b.ome.tif")
    np.testing.assert_array_equal(tw.read_image("a.ome.tif"), [GREY, GREY + 1])
