import { UsageError } from '../core/errors.js'
import { checkOptions, is, oneOf, required, rule, wholeFrom } from '../core/options.js'
import { createFormat, eosOf, padRows, type PromptFormat } from './example.js'
import { remarksOnDraft } from './retrieval-qa-remarks.js'
import { assembleAll, draftAll, type RetrievalQaExample, type Settings } from './retrieval-qa-sample.js'
import { SYSTEM, TEMPLATES, type Style } from './retrieval-qa-wording.js'

export interface RetrievalQaOptions {
  /** Default: `chat`, or with the option `retro` that. */
  style?: Style
  /** Decides the instruction. By default each question's own, which comes from its path. */
  task?: string
  /** The trainer's sequence length. A sample has one token more, because its labels are shifted. */
  maxLength: number
  /** How many neighbors make the context. Default: 1. */
  neighborCount?: number
  /** 1 to 7 put other words around the context, in the style `chat`. Default: 0, for none. */
  template?: number
  /** By default the tokenizer's pad id, or else its EOS. */
  padId?: number
  /** Adds Retro's `neighbor_tokens` and `context_len` to batches. */
  retro?: { neighborCount: number; retrievedLength: number }
}

export interface RetrievalQaFormat extends PromptFormat<RetrievalQaExample> {
  readonly neighborCount: number
}

const NAME = 'retrievalQa'

/** Question answering with retrieved passages, as Megatron-LM and Retro fine-tune it. */
export function retrievalQa(options: RetrievalQaOptions): RetrievalQaFormat {
  checkOptions(NAME, options, {
    style: oneOf('chat', 'retro', 'short'),
    task: is.string,
    maxLength: required(wholeFrom(1)),
    neighborCount: wholeFrom(0),
    template: rule('a whole number from 0 to 7', (value) => typeof value === 'number' && value in TEMPLATES),
    padId: is.integer,
    retro: is.object,
  })
  const { retro, style = retro ? 'retro' : 'chat', task, maxLength, neighborCount = 1, template = 0 } = options
  const size = required(wholeFrom(1))
  if (retro) checkOptions(`${NAME}, in retro`, retro, { neighborCount: size, retrievedLength: size })
  if (retro && style !== 'retro') throw new UsageError(`${NAME}: the option retro cannot go with the style '${style}'.`)
  if (template > 0 && style !== 'chat') throw new UsageError(`${NAME}: only the style 'chat' has templates.`)

  const format = createFormat<RetrievalQaExample>(NAME, options, async (tokenizer) => {
    const { eos } = await eosOf(NAME, tokenizer)
    const systemIds = await tokenizer.encode(SYSTEM[style])
    const headIds = await tokenizer.encode(SYSTEM[style] + TEMPLATES[template]![0])
    const settings: Settings = { style, task, maxLength, neighborCount, template, tokenizer, eos, systemIds, headIds }
    return {
      tokenizer,
      maxLength,
      trainOn: 'completion',
      async make(entries, context) {
        const drafts = await draftAll(entries, settings, context)
        return (await assembleAll(drafts, settings, context)).map((example, i) => {
          const draft = drafts[i]!
          if (example.cut && draft.context && draft.context.budget >= 0) context.notes.add(whyItOverflows(template))
          return { example, remarks: remarksOnDraft(draft, example, settings) }
        })
      },
      collate(examples, { padId = options.padId ?? tokenizer.special.pad ?? eos, side = 'right' }) {
        const field = (name: 'ids' | 'lossMask', fill: number): number[][] =>
          padRows(
            examples.map((example) => example[name]),
            fill,
            side,
            maxLength + 1,
          )
        return {
          text: field('ids', padId),
          answer_mask: field('lossMask', 0),
          ...(retro && {
            neighbor_tokens: zeros(examples.length, 2, retro.neighborCount, retro.retrievedLength),
            context_len: examples.map(({ contextLength }) => contextLength),
          }),
        }
      },
    }
  })
  return { ...format, neighborCount }
}

function whyItOverflows(template: number): string {
  const reason =
    template > 0
      ? `The budget for the context leaves out the words of template ${template}`
      : 'The budget for the context counts the pieces of the prompt apart, but joined they can take more tokens'
  return `${reason}, so a context that fills it pushes the answer out. Shorten the passages, or raise maxLength until they fit whole.`
}

function zeros(length: number, ...inner: number[]): unknown[] {
  return Array.from({ length }, () => (inner.length > 0 ? zeros(...(inner as [number])) : 0))
}
