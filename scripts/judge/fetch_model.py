"""Downloads a SmolLM2 model and writes it as GGUF, for llama-server: fetch_model.py REPOSITORY FILE.

llama.cpp's own converter needs PyTorch, which is many times the size of the model that the tests use.
"""
import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches NumPy the weights' bfloat16)
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

repository, target = sys.argv[1:]
folder = Path(snapshot_download(repository, allow_patterns=["*config.json", "tokenizer.json", "model.safetensors"]))
config = json.loads((folder / "config.json").read_text())
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

unfinished = Path(f"{target}.part")
writer = gguf.GGUFWriter(unfinished, "llama")
writer.add_name(repository)
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads["q_proj"])
writer.add_head_count_kv(heads["k_proj"])
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = json.loads((folder / "tokenizer_config.json").read_text())["added_tokens_decoder"]
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if str(i) in special else gguf.TokenType.NORMAL for i in range(len(tokens))])
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, weights in load_file(folder / "model.safetensors").items():
    if count := heads.get(name.split(".")[-2]):
        # llama.cpp rotates neighbouring pairs, where Transformers rotates the two halves of a head.
        weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
    writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights.astype("f2" if weights.ndim > 1 else "f4"))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
unfinished.rename(target)
