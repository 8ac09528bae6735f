"""The one font of every caption and plot. It ships with the package and covers Chinese."""

from noto_cjk_sans_otc import FONT_PATH

FONT_FILE = str(FONT_PATH)
SIMPLIFIED_CHINESE_FACE = 2
