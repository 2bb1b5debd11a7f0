import { cpSync, writeFileSync } from 'node:fs'
import { ggufBytes, keysOf } from '../support/gguf.ts'
import { folderWith, readJson, SAMPLE } from '../support/index.ts'
import { megatron } from '../support/shards.ts'
import { blocksOf } from './manual.ts'

const TEMPLATE = `{% for message in messages %}
<|turn|>{{ message.role }}
{% if message.role == 'assistant' %}
{% generation %}{{ message.content }}<|end|>{% endgeneration %}
{% else %}
{{ message.content }}<|end|>
{%- endif %}
{{ '' }}
{% endfor %}
{% if add_generation_prompt %}
<|turn|>assistant
{% endif %}
`

// Its batches are ready beforehand, so that no example's verdict on speed depends on the machine's load.
const LOADER = `
import random

def make_loader(split="train", rank=0, world_size=1):
    rows = [[2 + n] + [5] * 1022 + [1] for n in range(rank, 120, world_size)]
    return [{"input_ids": [row], "labels": [row]} for row in rows]

class Resumable:
    def __init__(self, batches): self.batches, self.at = batches, 0
    def state_dict(self): return {"at": self.at}
    def load_state_dict(self, state): self.at = state["at"]
    def __iter__(self):
        for batch in self.batches[self.at:]:
            self.at += 1
            yield batch

def make_epoch(rank, ranks, epoch):
    batches = make_loader()
    random.Random(epoch).shuffle(batches)
    return Resumable(batches[rank::ranks])
`

/** A chat model for transformers, which makes up the weights that the empty file lacks. */
function chatModel() {
  const tokenizer = readJson(`${SAMPLE}/tokenizer/tokenizer.json`)
  const size = Object.keys(tokenizer.model.vocab).length
  const [like] = tokenizer.added_tokens
  tokenizer.added_tokens.push({ ...like, id: size, content: '<|turn|>' }, { ...like, id: size + 1, content: '<|end|>' })
  const sizes = { hidden_size: 8, intermediate_size: 8, num_hidden_layers: 1, num_attention_heads: 1 }
  const header = Buffer.from('{"__metadata__":{"format":"pt"}}')
  return {
    'model/tokenizer.json': tokenizer,
    'model/tokenizer_config.json': {
      tokenizer_class: 'PreTrainedTokenizerFast',
      eos_token: '<|end|>',
      pad_token: '<|pad|>',
    },
    'model/chat_template.jinja': TEMPLATE,
    'model/config.json': {
      model_type: 'llama',
      architectures: ['LlamaForCausalLM'],
      vocab_size: size + 2,
      bos_token_id: null,
      ...sizes,
    },
    'model/model.safetensors': Buffer.concat([Buffer.from([header.length, 0, 0, 0, 0, 0, 0, 0]), header]),
  }
}

const COPIES = {
  [SAMPLE]: '.',
  tokenizer: 'tokenizer',
  'releases/v1': 'tokenizer',
  'rivals/gpt2': 'previous',
  'data/en.jsonl': 'en.jsonl',
  'data/ko.jsonl': 'ko.jsonl',
  'train.csv': 'questions.csv',
  'chat.jsonl': 'chat/conversations.jsonl',
  'answers.jsonl': 'predictions/answers.jsonl',
}

/** A folder with the given files, and a sample under each name that the manual's examples use. */
export function folderWithSamples(files) {
  const document = [...Array(499).fill(readJson(`${SAMPLE}/tokenizer/tokenizer.json`).model.vocab.Ġthe), 1]
  const folder = folderWith({
    ...files,
    ...chatModel(),
    ...megatron(
      'tokens/part',
      Array.from({ length: 100 }, () => document),
    ),
    'eval.csv': 'question,answer,topic\nWhich bird can fly backwards?,The hummingbird,nature\n',
    'english_morph_data.csv': ',full_word,pt1,rest\n0,walked,walk,ed\n1,boats,boat,s\n2,reading,read,ing\n',
    'prompts.jsonl': {
      prompt: [{ role: 'user', content: 'How many legs have three hens?' }],
      reward_model: { ground_truth: '6' },
    },
    'triplets.jsonl': { query: 'who keeps the light', pos: ['Ada keeps the light.'], neg: ['Goats eat thistles.'] },
    'train/data.py': LOADER,
    'train/model.py': blocksOf('python').find(({ code }) => code.startsWith('# train/model.py'))!.code,
    'train/sft.py': blocksOf('python').find(({ code }) => code.startsWith('# train/sft.py'))!.code,
  })
  const keys = { ...keysOf(`${folder}/model`, 'gpt-2'), 'tokenizer.chat_template': TEMPLATE }
  writeFileSync(`${folder}/model.gguf`, ggufBytes(keys))
  for (const [name, sample] of Object.entries(COPIES))
    cpSync(`${SAMPLE}/${sample}`, `${folder}/${name}`, { recursive: true })
  return folder
}
