from io import BytesIO

import pytest
from PIL import Image

from wellworn.formats.pictures import clean_jpeg


@pytest.mark.parametrize(("size", "served"), [((60, 40), (40, 60)), ((6400, 100), (20, 1280))])
def test_sixteen_bit_grey_keeps_its_shade_and_is_turned_upright(size, served):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("I;16", size, 100 * 257).save(png := BytesIO(), "PNG", exif=exif)
    photo = Image.open(BytesIO(clean_jpeg(png.getvalue())))
    assert (photo.size, photo.getpixel((0, 0))) == (served, (100, 100, 100))
