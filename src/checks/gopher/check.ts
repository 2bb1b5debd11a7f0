import { letTimersRun } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError, UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import type { RowFault } from '../../core/faults.js'
import { figure, figureBeside, percent, plural } from '../../core/numbers.js'
import { either, is, rule, type Rules } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { isRecord } from '../../core/values.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import { namesRead } from '../../io/column-names.js'
import { asRow, findColumn, missingColumn } from '../../io/columns.js'
import { addUp, createFold, type Check } from '../check.js'
import { MeasuredDocument } from './document.js'
import { isOtherLanguage } from './language.js'
import { RULE_NAMES, RULES, STOP_WORDS, type GopherLimits, type GopherRule, type RuleName } from './rules.js'

export interface GopherOptions extends GopherLimits, GroupOptions, ExecutorOptions {
  /** The column that holds the document. Default: `text`, `content`, `raw_content` or `document`. */
  by?: string
  /** In place of the English ones. Every document is then held to them, whatever its language. */
  stopWords?: readonly string[]
}

interface ChosenRule extends GopherRule {
  name: RuleName
  isLowest: boolean
  fault: RowFault
}

const OFF = rule('false', (value) => value === false)
const LIMIT_RULES = Object.fromEntries(
  RULE_NAMES.map((name) => [name, either(RULES[name].isCount ? is.positive : is.share, OFF)]),
) as Rules<GopherLimits>

export const toPassGopherRules: Check<[], GopherOptions> = {
  name: 'toPassGopherRules',
  subject: 'rows',
  options: {
    ...LIMIT_RULES,
    by: is.string,
    stopWords: rule('an array of words', (value) => is.strings.accepts(value) && (value as string[]).length > 0),
    ...GROUP_RULES,
    ...EXECUTOR_RULES,
  },
  plan({ name, subject, options, context }) {
    const rules = chooseRules(options)
    if (rules.length === 0) throw new UsageError(`${name}: every rule is turned off.`)
    const feed = rowsOf(name, subject)
    const columns = options.by === undefined ? namesRead('asDocument') : [options.by]
    const stopWords = new Set(options.stopWords ?? STOP_WORDS)
    return createFold({
      feed,
      noun: 'document',
      secondsPerMb: 0.1,
      columns: options.by === undefined ? undefined : columns,
      faults: rules.map(({ fault }) => fault),
      start: () => ({
        broken: new Map<RuleName, number>(),
        otherLanguages: 0,
        texts: 0,
        first: [] as Entry<unknown>[],
      }),
      merge: addUp,
      add(state, entry, { flag, count }) {
        state.first[0] ??= entry
        const text = documentIn(entry, columns)
        if (text !== undefined) state.texts++
        const document = new MeasuredDocument(text ?? '')
        const isSpared = !options.stopWords && isNotEnglish(document, stopWords)
        if (isSpared) state.otherLanguages++
        let isRejected = false
        for (const each of rules) {
          const measure = isSpared ? (each.inOtherLanguages ?? each.measure) : each.measure
          if (!measure) continue
          const { value, example } = measure(document, stopWords)
          if (!(each.isLowest ? value < each.limit : value > each.limit)) continue
          state.broken.set(each.name, (state.broken.get(each.name) ?? 0) + 1)
          if (isRejected) continue
          isRejected = true
          count(each.name, 1)
          const note = `${each.name}: ${figureBeside(value, each.limit)}, where the limit is ${figure(each.limit)}`
          const evidence = { text: quote(text ?? ''), ...(example && { 'such as': quote(example) }) }
          flag(each.fault, () => ({ note, evidence }), { ...entry.location, note })
        }
        return letTimersRun(context.signal)
      },
      finish({ broken, otherLanguages, texts, first }, { checked, faulty, faults, groups }) {
        if (texts === 0) throw noText(first[0]!, columns)
        const shares = rules.map((each) => ({
          ...each,
          rejects: faults.tallyOf(each.fault).count / checked,
          alone: (broken.get(each.name) ?? 0) / checked,
        }))
        const rows = shares.map((each) => [each.name, figure(each.limit), percent(each.rejects), percent(each.alone)])
        return {
          expected: `every document passes ${plural(rules.length, 'rule')} of Gopher`,
          measured: `${figure(faulty)} of ${plural(checked, 'document')} rejected (${percent(faulty / checked)})`,
          metrics: {
            rows: checked,
            rejected: faulty,
            otherLanguages,
            rules: Object.fromEntries(shares.map((each) => [each.name, { rejects: each.rejects, alone: each.alone }])),
          },
          tables: [{ title: 'What each rule rejects', columns: ['rule', 'limit', 'in turn', 'alone'], rows }],
          findings: faults.findings('document'),
          groups: groups.finish((counted) => ({ ...counted, share: (counted['low-quality'] ?? 0) / counted.rows! })),
          notes: otherLanguages === 0 ? [] : [noteOnLanguages(otherLanguages)],
        }
      },
    })
  },
}

function chooseRules(limits: GopherLimits): ChosenRule[] {
  return RULE_NAMES.flatMap((name) => {
    const { what, cause } = RULES[name]
    const limit = limits[name] ?? RULES[name].limit
    if (limit === false) return []
    const fix = `Filter them out. If they are meant, change ${name} or set it to false, or give their share: tolerate: { 'low-quality': 0.05 }.`
    const fault: RowFault = { code: 'low-quality', what: `with ${what}`, cause, fix, laterNote: name }
    return { ...RULES[name], name, limit, isLowest: name.startsWith('min'), fault }
  })
}

function documentIn({ value }: Entry<unknown>, columns: readonly string[]): string | undefined {
  if (!isRecord(value)) return typeof value === 'string' ? value : undefined
  return columns.map((name) => value[findColumn(value, name) ?? name]).find((cell) => typeof cell === 'string')
}

/** An English page may quote much of another language, but then it has its stop words. */
function isNotEnglish(document: MeasuredDocument, stopWords: ReadonlySet<string>): boolean {
  const { minStopWords, minWordLength, maxWordLength } = RULES
  const { meanWordLength: length } = document
  const looksEnglish = length >= minWordLength.limit && length <= maxWordLength.limit
  if (looksEnglish && minStopWords.measure(document, stopWords).value >= minStopWords.limit) return false
  return isOtherLanguage(document.words)
}

function noteOnLanguages(count: number): string {
  return `Not in English, and so not held to the rules on stop words and word length: ${plural(count, 'document')}. With stopWords, all are.`
}

function noText(first: Entry<unknown>, columns: readonly string[]): InputError {
  const { value: row, location } = asRow(first)
  const fix = 'No other row has text there either. Name the column that holds the document in by.'
  const found = columns.find((name) => findColumn(row, name) !== undefined)
  return found === undefined
    ? missingColumn(row, columns[0]!, location, fix)
    : new InputError(`The column ${quote(found)} holds no text.`, { location, fix })
}
