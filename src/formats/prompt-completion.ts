import type { Entry } from '../core/entry.js'
import { InputError } from '../core/errors.js'
import type { RowFault } from '../core/faults.js'
import { checkOptions, is } from '../core/options.js'
import { quote } from '../core/quote.js'
import { firstDifference } from '../core/text.js'
import { isRecord } from '../core/values.js'
import { isMessages, textOf } from '../data/messages.js'
import { requestOf } from '../tokenizers/encode.js'
import { showTokens } from '../tokenizers/show.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'
import { encodeRows, sharedLength } from './encode-rows.js'
import {
  createFormat,
  cutExample,
  eosOf,
  type AnyExample,
  type Example,
  type FormattedRow,
  type PromptFormat,
  type Remark,
} from './example.js'

const MERGED: RowFault = {
  code: 'boundary-token-merge',
  what: 'in which one token spans the end of the prompt and the start of the answer',
  cause:
    'The prompt ends in a space or in the middle of a word, so at inference it ends in a token that training never saw there.',
  fix: 'End the prompt with a word or a line break, and start the answer with the space.',
}

/** Plain strings, as TRL's trainers take them: EOS is appended, and the loss starts where the prompt's own tokens stop matching. */
export function promptCompletion<Out extends AnyExample = Example>(
  options: { maxLength?: number } = {},
): PromptFormat<Out> {
  checkOptions('promptCompletion', options, { maxLength: is.countOrAll })
  const { maxLength = Infinity } = options
  return createFormat<Out>('promptCompletion', options, async (tokenizer) => {
    const { eosText } = await eosOf('promptCompletion', tokenizer)
    return {
      tokenizer,
      maxLength,
      trainOn: 'completion',
      async make(entries, context) {
        const rows = entries.map((entry) => {
          const [prompt, ...answers] = stringsOf(entry)
          return [prompt, ...answers.map((answer) => prompt + (answer.endsWith(eosText) ? answer : answer + eosText))]
        })
        const encoded = await encodeRows(tokenizer, entries, (_, i) => rows[i]!, {
          ...requestOf(context),
          addSpecialTokens: true,
        })
        return rows.map((row, index) => {
          const [promptIds, ...wholes] = encoded[index] as [number[], ...number[][]]
          const promptLength = sharedLength(promptIds, wholes)
          const sides = wholes.map((ids, i) =>
            join(tokenizer, promptIds, promptLength, ids, row[i + 1]!, row[0]!.length),
          )
          const [chosen, rejected] = sides.map(({ example }) => cutExample(example, 0, maxLength)) as [
            Example,
            Example?,
          ]
          const example = rejected ? { chosen, rejected, promptLength: Math.min(promptLength, maxLength) } : chosen
          return { example, remarks: sides.flatMap(({ remark }) => remark ?? []).slice(0, 1) } as FormattedRow<Out>
        })
      },
    }
  })
}

function join(
  tokenizer: LoadedTokenizer,
  prompt: number[],
  shared: number,
  ids: number[],
  text: string,
  around: number,
): { example: Example; remark?: Remark } {
  const stop = ids.lastIndexOf(tokenizer.special.eos!)
  const end = stop === -1 ? ids.length : stop
  const parts = [
    { name: 'prompt', start: 0, end: shared },
    { name: 'answer', start: Math.min(shared, end), end },
    ...(stop === -1 ? [] : [{ name: 'stop', start: stop, end: stop + 1 }]),
  ]
  const example = { ids, lossMask: ids.map((_, i) => (i < shared ? 0 : 1)), text, parts }
  if (shared === prompt.length) return { example }
  const evidence = {
    text: quote(text, { around }),
    alone: showTokens(tokenizer, prompt, shared),
    joined: showTokens(tokenizer, ids, shared, 3),
  }
  return { example, remark: { fault: MERGED, position: shared, evidence } }
}

/** The prompt, and its completion or its two sides. */
function stringsOf({ value, location }: Entry<unknown>): [string, ...string[]] {
  const { prompt, completion, chosen, rejected, messages } = isRecord(value) ? value : ({} as Record<string, unknown>)
  if (typeof prompt === 'string' && typeof completion === 'string') return [prompt, completion]
  if (typeof chosen === 'string' && typeof rejected === 'string') {
    if (typeof prompt === 'string') return [prompt, chosen, rejected]
    // An implicit prompt is what the sides share, less a last space.
    const shared = chosen.slice(0, firstDifference(chosen, rejected)[0]).replace(/ $/, '')
    if (prompt == null) return [shared, chosen.slice(shared.length), rejected.slice(shared.length)]
  }
  const turns = isMessages(messages) ? messages : []
  if (turns.map(({ role }) => role).join() === 'user,assistant') return [textOf(turns[0]!), textOf(turns[1]!)]
  throw new InputError(
    'This row has neither the strings prompt and completion, nor chosen and rejected, nor just one question and its answer.',
    {
      location,
      fix: 'For rows of messages, use chatTemplate().',
    },
  )
}
