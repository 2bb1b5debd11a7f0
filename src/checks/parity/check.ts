import { UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, figureBeside, percent, plural } from '../../core/numbers.js'
import { checkArgument, is, oneOf } from '../../core/options.js'
import { listSome } from '../../core/quote.js'
import { namedCorpora } from '../../tokenizers/arguments.js'
import { asTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { findingIf } from '../common/findings.js'
import { flattered, FLATTERING_SHARE, statisticsWithTokens } from '../common/on-text.js'

/** How unequal the values are, from 0: {1, 3} gives 0.25. */
function gini(values: number[]): number {
  const sum = (terms: number[]): number => terms.reduce((a, b) => a + b, 0)
  return sum(values.map((a) => sum(values.map((b) => Math.abs(a - b))))) / (2 * values.length * sum(values))
}

export interface ParityOptions extends ExecutorOptions {
  /** The language that the others are measured against. Default: `en` if it is there, else the first. */
  reference?: string
}

export const toHaveLanguageParityBelow: Check<[limit: number, languages: unknown], ParityOptions> = {
  name: 'toHaveLanguageParityBelow',
  subject: 'tokenizer',
  parameters: { limit: is.positive, languages: is.checkedLater },
  options: { reference: is.string, ...EXECUTOR_RULES },
  async plan({ name, subject, options, context }, limit, given) {
    const tokenizer = asTokenizer(name, subject)
    const languages = namedCorpora(name, given, 'languages')
    const names = languages.map((language) => language.name)
    if (names.length < 2) throw new UsageError(`${name}: give the same text in two languages or more.`)
    const { reference = names.includes('en') ? 'en' : names[0]! } = options
    checkArgument(name, 'reference', reference, oneOf(...names))
    const counted: { name: string; documents: number; tokens: number; unknown: number; engine: string }[] = []
    for (const { name, text } of languages) {
      context.progress.stage = name
      const { documents, tokens, unknownTokens, engine } = await statisticsWithTokens({ tokenizer, text }, context)
      counted.push({ name, documents, tokens, unknown: unknownTokens / tokens, engine })
    }
    const { tokens: unit, documents: usual } = counted.find(({ name }) => name === reference)!
    const uneven = counted.filter(({ documents }) => documents < usual / 2 || documents > usual * 2)
    const costs = counted.map((each) => ({ ...each, ratio: each.tokens / unit })).sort((a, b) => b.ratio - a.ratio)
    const engine = counted.find((each) => each.engine === 'fast')?.engine ?? counted[0]!.engine
    const others = costs.filter(({ name }) => name !== reference)
    const over = others.filter(({ ratio }) => ratio >= limit)
    const hidden = costs.filter(({ unknown }) => unknown > FLATTERING_SHARE)
    const inequality = gini(costs.map(({ tokens }) => tokens))
    const documents = costs.reduce((sum, each) => sum + each.documents, 0)
    context.views?.push({
      kind: 'bars',
      title: 'Cost by language',
      unit: `times the tokens of ${reference}`,
      bars: costs.map((cost) => ({
        label: cost.name,
        value: cost.ratio,
        ...(over.includes(cost) && { stands: 'over' as const }),
      })),
      line: { label: 'limit', value: limit },
    })

    const ratios = over.map(({ name, ratio }) => `${name} ${figureBeside(ratio, limit)}×`)
    const sizes = uneven.map(({ name, documents }) => `${name} ${figure(documents)}`)
    const shares = hidden.map(({ name, unknown }) => `${percent(unknown)} for ${name}`)
    const findings = [
      ...findingIf(over.length > 0, 'language-parity', {
        count: over.length,
        summary: `over the limit: ${listSome(ratios, 6)}`,
        cause:
          'The vocabulary has few tokens for these languages, so the same content takes more context, time and money.',
        fix: 'Give them more weight in the text that the tokenizer is trained on. Check too that the texts are parallel.',
      }),
      ...findingIf(uneven.length > 0, 'not-parallel', {
        count: uneven.length,
        summary: `${reference} has ${plural(usual, 'document')}, but ${listSome(sizes, 6)}`,
        cause:
          'A file is missing or cut off, or the corpora are not the same text. Their ratio then says nothing about the tokenizer.',
        fix: "Give the same text in each language. If it is only split otherwise, allow: ['not-parallel'].",
      }),
      ...flattered(`the share of unknown tokens is ${listSome(shares, 6)}`, hidden.length),
    ]
    return {
      checked: documents,
      read: `${plural(documents, 'document')} in ${plural(costs.length, 'language')}, with ${tokenizer.name}${engine === 'fast' ? ' on the fast engine' : ''}`,
      expected: `every language under ${limit} times the tokens of ${reference}`,
      measured: `up to ${figureBeside(others[0]!.ratio, limit)} times, for ${others[0]!.name}; Gini coefficient ${figure(inequality)}`,
      metrics: {
        engine,
        reference,
        gini: inequality,
        ratios: Object.fromEntries(costs.map(({ name, ratio }) => [name, ratio])),
      },
      tables: [
        {
          title: 'Cost by language',
          columns: ['language', 'tokens', 'ratio'],
          rows: costs.map(({ name, tokens, ratio }) => [name, figure(tokens), ratio.toFixed(3)]),
        },
      ],
      findings,
    }
  },
}
