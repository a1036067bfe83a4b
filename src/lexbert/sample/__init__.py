"""The bundled medical sample, and what the demo shows of it on the command line and on the page."""

from pathlib import Path

TRAIN, DEV, DICTIONARY = (Path(__file__).with_name(name) for name in ("train.jsonl", "dev.jsonl", "dictionary.tsv"))
LAYERS, EPOCHS = 3, 6
FINDINGS, DENIAL = ("DISEASE", "SYMPTOM"), "否认高血压病史，母亲患有糖尿病，近日咳嗽"
BRAND, DRUG = "可定", "瑞舒伐他汀"  # the sample never mentions this brand
# The last only has its characters.
NOTES = ["每晚口服可定10mg", "出门别忘了带上可定", "医生把药换成了可定", "术后可定期复查"]
