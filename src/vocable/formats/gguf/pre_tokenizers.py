"""What the names in a GGUF file's `tokenizer.ggml.pre` stand for, as in llama.cpp of llama-cpp-python 0.3.38.

Each pattern splits every pre-token from the pattern before it, whether that one matched it or not. They follow
llama.cpp, which on rare text differs from the model's tokenizer.json.
"""

from vocable import patterns

_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SIGNS = r" ?[^\s\p{L}\p{N}]+[\r\n]*"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_ONE, _THREE = r"\p{N}", r"\p{N}{1,3}"
_UNSPACED = " ?[^(\\s|.,!?…\u3002\uff0c\u3001\u0964\u06d4\u060c)]+"
# U+0800 to U+9FA5 and Hangul. llama.cpp hides whitespace from a range.
_WIDE = "[\u0800-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\u9fa5\uac00-\ud7ff]+"
_CASED = (  # the letters that had a case when DeepSeek listed them
    "A-Za-z\u00b5\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01ba\u01bc-\u01bf\u01c4-\u0293\u0295-\u02af\u0370-\u0373"
    "\u0376\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a\u038c\u038e-\u03a1\u03a3-\u03f5\u03f7-\u0481\u048a-\u052f"
    "\u0531-\u0556\u10a0-\u10c5\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba\u1cbd-\u1cbf\u1d00-\u1d2b\u1d6b-\u1d77"
    "\u1d79-\u1d9a\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45\u1f48-\u1f4d\u1f50-\u1f57\u1f59\u1f5b\u1f5d\u1f5f-\u1f7d"
    "\u1f80-\u1fb4\u1fb6-\u1fbc\u1fbe\u1fc2-\u1fc4\u1fc6-\u1fcc\u1fd0-\u1fd3\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4"
    "\u1ff6-\u1ffc\u2102\u2107\u210a-\u2113\u2115\u2119-\u211d\u2124\u2126\u2128\u212a-\u212d\u212f-\u2134\u2139"
    "\u213c-\u213f\u2145-\u2149\u214e\u2183\u2184\u2c00-\u2c7b\u2c7e-\u2ce4\u2ceb-\u2cee\u2cf2\u2cf3\ua640-\ua66d"
    "\ua680-\ua69b\ua722-\ua76f\ua771-\ua787\ua78b-\ua78e\uab70-\uabbf\ufb00-\ufb06\ufb13-\ufb17\uff21-\uff3a"
    "\uff41-\uff5a\U00010400-\U0001044f\U000104b0-\U000104d3\U000104d8-\U000104fb\U00010c80-\U00010cb2"
    "\U00010cc0-\U00010cf2\U000118a0-\U000118df\U0001e900-\U0001e943"
)


def _make_llama_regex(digits: str, letters: str = r"\p{L}+", signs: str = _SIGNS) -> str:
    return "|".join((patterns.ASCII_CONTRACTIONS, _LEAD + letters, digits, signs, _SPACES))


def _make_cased_regex(digits: str, ending: str = "") -> str:
    # llama.cpp tells case in ASCII only: any other letter is both upper and lower.
    upper, lower = r"(?:[^\P{L}a-z]|\p{M})", r"(?:[^\P{L}A-Z]|\p{M})"
    words = (f"{_LEAD}{upper}*{lower}+{ending}", f"{_LEAD}{upper}+{lower}*{ending}")
    return "|".join((*words, digits, r" ?[^\s\p{L}\p{N}]+[\r\n/]*", _SPACES))


_GROUPS = {
    "gpt-2 phi-2 jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code gigachat a.x-4.0 mellum modern-bert "
    "roberta-bpe exaone4 mpt olmo jais trillion granite-docling": (patterns.GPT2,),
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": (_ONE, patterns.GPT2),
    "default": (r"[\p{P}$+<=>^~|]+", patterns.GPT2, r"\p{N}+", "[0-9][0-9][0-9]"),
    "falcon": (r"[\p{P}$+<=>^~|`]+", patterns.GPT2, "[0-9][0-9][0-9]"),
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 jina-v5-nano lfm2 dbrx smaug-bpe chatglm-bpe glm4 glm5": (
        _make_llama_regex(_THREE),
    ),
    "qwen2 deepseek-r1-qwen kormo f2llmv2 domyn-edge megrez stablelm2 hunyuan solar-open grok-2 bailingmoe "
    "bailingmoe2 llada-moe": (_make_llama_regex(_ONE),),
    "qwen35": (_make_llama_regex(_ONE, r"[\p{L}\p{M}]+", r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*"),),
    "seed-coder": (_make_llama_regex(_ONE, signs=r" ?[^\s\p{L}\p{N}]+"),),
    "k2-horizon": (_make_llama_regex(_THREE, "[\\p{L}\\p{M}\u200c\u200d]+"),),
    "minicpm5": (_THREE, _make_llama_regex(r"\p{N}+")),
    "laguna": (r"\n+", _make_llama_regex(_ONE)),
    "ufakzeka": (_make_llama_regex(_ONE).removeprefix(f"{patterns.ASCII_CONTRACTIONS}|"),),
    "tekken pixtral": (_make_cased_regex(_ONE),),
    "gpt-4o llama4 kanana2 talkie inkling2 minimax-m2 granite-embed-multi-97m": (
        _make_cased_regex(_THREE, f"{patterns.ASCII_CONTRACTIONS}?"),
    ),
    "deepseek-coder": (r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _WIDE, _ONE),
    "deepseek-llm": (
        r"[\r\n]",
        rf"\s?[{_CASED}]+",
        "\\s?[!-/:-~\uff01-\uff0f\uff1a-\uff5e\u2018-\u201f\u3001\u3002]+",
        r"\s+\z",
        _WIDE,
        r"\p{N}+",
    ),
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": (_THREE, patterns.DEEPSEEK_CJK, patterns.DEEPSEEK),
    "bloom poro-chat gpt3-finnish": (_UNSPACED,),
    "viking": (_UNSPACED, _ONE),
}
SPLITS: dict[str, tuple[str, ...]] = {name: split for names, split in _GROUPS.items() for name in names.split()}
ADDS_BOS = {
    "llama3", "llama-v3", "llama-bpe", "falcon3", "falcon-h1", "midm-2.0", "jina-v5-nano", "lfm2", "tekken", "pixtral",
}  # fmt: skip
# With these, a pre-token that is in the vocabulary is taken whole, without merging.
WHOLE_SPANS = ADDS_BOS | {"minicpm5", "glm4", "glm5", "inkling2", "granite-embed-multi-97m"}
