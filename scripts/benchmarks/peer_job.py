"""The peer of a whole job, as a process of its own: peer_job.py FILE MODEL."""

import gzip
import json
import sys

from sentence_transformers import SentenceTransformer, util

with gzip.open(sys.argv[1]) as lines:
    texts = list(dict.fromkeys(json.loads(line)["text"] for line in lines))
model = SentenceTransformer(sys.argv[2])
if model.device.type == "cuda":
    model.half()
model.max_seq_length = 512
vectors = model.encode(texts, convert_to_tensor=True)
print(len(util.community_detection(vectors, threshold=0.85, min_community_size=1)))
