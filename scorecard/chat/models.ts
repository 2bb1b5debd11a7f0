import { readFileSync } from 'node:fs'
import { Template } from '@huggingface/jinja'
import { Tokenizer } from 'tokenizers'
import { loadTokenizer } from 'vitest-llm-data'
import { DATA } from './rows.ts'

const IM_END = ['<|im_end|>']
const DEEPSEEK = { stops: ['<｜end▁of▁sentence｜>'], bos: '<｜begin▁of▁sentence｜>' }
const MISTRAL = { stops: ['</s>'], bos: '<s>' }

/**
 * Real templates, each on a real vocabulary to which its markers are added. The first of `stops` is the EOS.
 * `opens`: it writes a generation prompt after an answer. `tools`: it renders calls and their results.
 */
const MODELS = [
  { template: 'trl/qwen2_5', base: 'smollm2', stops: IM_END, opens: true, tools: true },
  { template: 'llama.cpp/mistralai-Mistral-Nemo-Instruct-2407', base: 'mistral-v0.1', ...MISTRAL, losesSystem: true },
  { template: 'trl/qwen3', base: 'gpt2', stops: IM_END, opens: true, tools: true },
  { template: 'trl/phi3_5', base: 'mistral-v0.1', stops: ['</s>', '<|end|>'], opens: true },
  { template: 'trl/gptoss', base: 'gpt-neox', stops: ['<|return|>', '<|end|>', '<|call|>'], opens: true, tools: true },
  { template: 'trl/glm4moe', base: 'gpt2', stops: ['<|endoftext|>'], unclosed: true, opens: true, tools: true },
  {
    template: 'llama.cpp/ibm-granite-granite-3.3-2B-Instruct',
    base: 'gpt-neox',
    stops: ['<|end_of_text|>'],
    opens: true,
  },
  { template: 'llama.cpp/deepseek-ai-DeepSeek-V3.1', base: 'polyglot-ko', ...DEEPSEEK },
  { template: 'llama.cpp/HuggingFaceTB-SmolLM3-3B', base: 'smollm2', stops: IM_END, opens: true },
  { template: 'llama.cpp/ByteDance-Seed-OSS', base: 'gpt2', stops: ['<seed:eos>'], opens: true, tools: true },
  { template: 'llama.cpp/Bielik-11B-v3.0-Instruct', base: 'mistral-v0.1', stops: IM_END, bos: '<s>', opens: true },
  { template: 'trl/qwen3_5_think', base: 'polyglot-ko', stops: IM_END, opens: true, tools: true },
] as Facts[]

interface Facts {
  template: string
  base: string
  stops: string[]
  bos?: string
  unclosed?: boolean
  /** A real fault: it writes the system text only into a last turn that is the user's. */
  losesSystem?: boolean
  opens?: boolean
  tools?: boolean
}

const MARKERS = /<[|｜][^<> ]+[|｜]>|\[\/?[A-Z_]{4,}]|<seed:[be]os>|<sop>|\[gMASK]/g
const OF_MARKER_CHAT = ['<|user|>', '<|assistant|>', '<|end|>']
const PAD = '<|padding|>'
const loaded = new Map()

export const anyModel = (_facts): unknown => true

/** The seed's model, of those that suit the trial. */
export function modelFor(seed, suits = anyModel): ReturnType<typeof load> {
  const fitting = MODELS.filter(suits)
  const facts = fitting[seed % fitting.length]!
  if (!loaded.has(facts)) loaded.set(facts, load(facts))
  return loaded.get(facts)
}

export const named =
  (pattern) =>
  ({ template }) =>
    pattern.test(template)

/** An engine stops when it has been idle for some seconds, which on a busy machine is before its next turn. */
export async function loadAwake(file, options) {
  const tokenizer = await loadTokenizer(file, options)
  setInterval(() => void tokenizer.encode('a'), 3000).unref()
  return tokenizer
}

async function load(facts: Facts) {
  const { base, stops, bos } = facts
  const source = readFileSync(`${DATA}/templates/${facts.template}.jinja`, 'utf8')
  const addTokens = [
    ...new Set([...(source.match(MARKERS) ?? []), ...stops, ...(bos ? [bos] : []), ...OF_MARKER_CHAT, PAD]),
  ]
  const file = `${DATA}/tokenizers/${base}/tokenizer.json`
  const tokenizer = await loadAwake(file, { addTokens, chatTemplate: source, eos: stops[0], pad: PAD, bos })

  // The trainer's side is made by Hugging Face's own libraries, and not by the package.
  let engine: Tokenizer | undefined
  // It takes no numbers as keys, which Seed-OSS has in a table of thinking budgets that is not used here.
  const jinja = new Template(source.replace(/\{\s*0:[^}]*}|budget_reflections_v05\[\d+]/g, '{}'))
  return {
    ...facts,
    source,
    tokenizer,
    padId: tokenizer.special.pad!,
    eosId: tokenizer.special.eos!,
    render: ({ messages, tools }: { messages; tools? }, add_generation_prompt = false) =>
      jinja.render({ messages, tools, add_generation_prompt, bos_token: bos ?? '', eos_token: stops[0] }),
    async encode(text) {
      if (!engine) {
        engine = Tokenizer.fromFile(file)
        engine.disableTruncation()
        engine.disablePadding()
        engine.addSpecialTokens(addTokens)
      }
      const encoding = await engine.encode(text, null, { addSpecialTokens: false })
      return { ids: encoding.getIds(), offsets: encoding.getOffsets() }
    },
  }
}
