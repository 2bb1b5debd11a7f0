import type { FindingCode } from '../../core/codes.js'
import { UsageError } from '../../core/errors.js'
import type { RowFault } from '../../core/faults.js'
import { callOn } from '../../core/handle.js'
import { figure, plural } from '../../core/numbers.js'
import { checkOptions, is, oneOf, wholeFrom } from '../../core/options.js'
import { quote, quoteSome } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import type { Describe } from '../../core/tally.js'
import { copyData, kindOf } from '../../core/values.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import { addUp, createFold, type Check } from '../check.js'
import { excerptOf } from '../common/excerpt.js'
import { OWN_CHECK_RULE, type FlagDetail, type OwnCheck } from './define.js'

const DETAIL_RULES = {
  position: wholeFrom(0),
  character: wholeFrom(0),
  turn: wholeFrom(0),
  side: oneOf('chosen', 'rejected'),
  evidence: is.object,
}

export const toPassCheck: Check<[check: OwnCheck<unknown>], GroupOptions> = {
  name: 'toPassCheck',
  subject: 'data',
  parameters: { check: OWN_CHECK_RULE },
  options: GROUP_RULES,
  plan({ name, subject }, check) {
    const feed = rowsOf(name, subject)
    const who = `The check ${quote(check.name)}`
    const faults = new Map(
      Object.entries(check.faults).map(([code, { severity = 'error', cause, fix }]): [string, RowFault] => [
        code,
        { code: code as FindingCode, what: `flagged by ${quote(check.name)}`, severity, cause, fix },
      ]),
    )
    let noun: string | undefined
    return createFold({
      feed,
      faults: [...faults.values()],
      start: () => ({}),
      merge: addUp,
      add(_, entry, marks) {
        const { value, location } = entry
        noun ??= typeof value === 'string' ? 'document' : location.batch === undefined ? 'row' : 'batch'
        let isOver = false
        function flag(code: string, detail?: FlagDetail | (() => FlagDetail)): void {
          const fault = faults.get(code)
          if (!fault) {
            const given = typeof code === 'string' ? quote(code) : kindOf(code)
            throw new UsageError(`${who} flagged ${given}, but its faults are ${quoteSome([...faults.keys()])}.`)
          }
          if (isOver)
            throw new UsageError(`${who} flagged an item after visit had returned. Await all that leads to flag.`)
          marks.flag(fault, () => describe(typeof detail === 'function' ? detail() : detail, value))
        }
        // A copy, because other checks see the same item.
        return callOn(
          who,
          (item) => check.visit(copyData(item), flag),
          (_entry, returned) => {
            isOver = true
            if (faults.has(returned as string))
              throw new UsageError(`${who} returned the code ${showValue(returned)}. Call flag with it.`)
          },
        )(entry)
      },
      finish: (_, { checked, faulty, faults: found }) => ({
        read: `${plural(checked, noun!)} from ${feed.description}`,
        expected: `no ${noun} is flagged by ${quote(check.name)}`,
        measured: `${figure(faulty)} of ${plural(checked, noun!)} flagged`,
        metrics: { rows: checked, faultyRows: faulty },
        findings: found.findings(noun),
      }),
    })
  },
}

/** All that a user writes may be data, so it is evidence. Without any, the item's first text is shown. */
function describe(detail: FlagDetail = {}, item: unknown): ReturnType<Describe> {
  if (typeof detail === 'string') return { evidence: { found: quote(detail) } }
  checkOptions('flag', detail, DETAIL_RULES)
  const { evidence, side, turn } = detail
  const shown = Object.entries(evidence ?? {}).map(([label, value]) => [label, showValue(value)])
  return {
    ...detail,
    note: [side && `in ${side}`, turn !== undefined && `in messages[${turn}]`].filter(Boolean).join(', ') || undefined,
    evidence: evidence ? Object.fromEntries(shown) : { item: excerptOf(item) },
  }
}
