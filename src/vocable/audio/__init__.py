"""Audio as tokens: BPE over speech units, a codec's codes among a model's ids, and delay patterns."""

from vocable._util.public import publish
from vocable.audio.codec_layout import CodecLayout, FrameStream, Unpacked
from vocable.audio.delays import delay, undelay
from vocable.audio.unit_tokenizer import UnitTokenizer, load_units
from vocable.audio.unit_training import train_units

__all__ = ["CodecLayout", "FrameStream", "UnitTokenizer", "Unpacked", "delay", "load_units", "train_units", "undelay"]
publish(__name__, CodecLayout, FrameStream, UnitTokenizer, Unpacked)
