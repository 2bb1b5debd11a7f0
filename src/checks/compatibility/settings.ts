import { quote } from '../../core/quote.js'
import type { Case } from '../../core/report.js'
import { PLAIN_CLASS } from '../../tokenizers/files/auto-class.js'
import { NO_CONFIG } from '../../tokenizers/files/config.js'
import { definitionOf, partsOf } from '../../tokenizers/tokenizer.js'
import { sides, type Pair } from './differences.js'

/** What classes of transformers read from `tokenizer_config.json` when they build their steps. */
const SETTINGS = [
  'do_lower_case',
  'strip_accents',
  'keep_accents',
  'tokenize_chinese_chars',
  'add_prefix_space',
  'legacy',
]

/** What decides how transformers builds each of the two, where that differs. */
export function changedSettings({ current, previous }: Pair): string[] {
  const [now, before] = [current, previous].map((tokenizer): Record<string, unknown> => {
    const { autoClass = PLAIN_CLASS, config = NO_CONFIG } = partsOf(tokenizer).files ?? {}
    return { ...config.settings, 'the class': autoClass === PLAIN_CLASS ? autoClass : `${autoClass}Tokenizer` }
  })
  const show = (value: unknown): string => (value == null ? 'not set' : String(value as string))
  return ['the class', ...SETTINGS]
    .filter((key) => show(now![key]) !== show(before![key]))
    .map((key) => `${key} was ${show(before![key])} and is ${show(now![key])}`)
}

/** The same ids must also read the same, or a trained model's output changes. */
export async function changedDecoding(pair: Pair): Promise<Case[]> {
  const { current, previous } = pair
  if ([current, previous].some((tokenizer) => !definitionOf(tokenizer))) return []
  const ids = await previous.encode('Hello world, café 한국어 🫠.\n\tSo  long.')
  if (ids.some((id) => current.idToToken(id) !== previous.idToToken(id))) return []
  const [now, before] = [await current.decode(ids), await previous.decode(ids)]
  // An answer follows a prompt, so a server has no first space to take off.
  return now === before || (pair.judgeServed && now === ` ${before}`)
    ? []
    : [
        {
          location: {},
          note: 'the same ids decode to other text',
          evidence: sides(pair, quote(before), quote(now)),
        },
      ]
}
