"""Networks with random weights and a tokenizer of single bytes: real code paths at almost no cost."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, GenerationConfig, PreTrainedTokenizerFast

from toolgap.models.local.generation import Generation, Sampler

CHATML = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
VOCABULARY = 264


def tokenizer(template=CHATML, markers=()):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(alphabet)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(["<|start|>", "<|end|>", *markers])
    return PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<|end|>", chat_template=template)


def network(model_type="llama", **settings):
    torch.manual_seed(0)
    shape = {
        "vocab_size": VOCABULARY,
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 4 if model_type == "gpt_neox" else 2,
        "head_dim": 16,
        "max_position_embeddings": 512,
        "initializer_range": 0.2,  # large enough for the context to decide the next token
        "pad_token_id": None,
        "bos_token_id": None,
        "eos_token_id": None,
    }
    config = AutoConfig.for_model(model_type, **shape | settings)
    return AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)


def save(folder, model_type="llama", template=CHATML, **settings):
    network(model_type, **settings).save_pretrained(folder)
    tokenizer(template).save_pretrained(folder)
    return str(folder)


def generation(prompt, limit=6, temperature=0.0, seed=0):
    return Generation(list(prompt), limit, (), Sampler(GenerationConfig(), temperature, seed))


def plainly(model, prompt, limit=6):
    """What transformers itself says, greedily."""
    tokens = torch.tensor([prompt])
    output = model.generate(tokens, attention_mask=torch.ones_like(tokens), max_new_tokens=limit)
    return output[0, len(prompt) :].tolist()


def complete(engine, generations, after_step=lambda: None):
    waiting = list(generations)
    with torch.inference_mode():
        while not all(each.over for each in generations):
            while waiting and engine.admit(waiting[0]):
                waiting.pop(0)
            engine.step()
            after_step()
    return [each.tokens for each in generations]
