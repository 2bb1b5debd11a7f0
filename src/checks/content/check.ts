import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, plural } from '../../core/numbers.js'
import { either, is } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { formatPath } from '../../core/schema.js'
import type { Describe } from '../../core/tally.js'
import { characterAt } from '../../core/text.js'
import { isRecord } from '../../core/values.js'
import { firstReports, originOf } from '../../data/conversations/origin.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { readLabel } from '../../data/labels.js'
import { rowsOf } from '../../data/rows.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { addUp, createFold, type Call, type Check, type Marks, type Plan } from '../check.js'
import { controlTokenFaults } from '../clean-text/faults.js'
import { NamedColumns, pickColumns } from '../common/named-columns.js'
import { Conflicts } from './conflicts.js'
import { CONTENT_FAULTS } from './faults.js'
import { judge, type Report } from './judge.js'
import { RowSetting } from './row-setting.js'
import { eachSaying, type Roles, type Saying } from './sayings.js'

export interface ContentOptions extends GroupOptions, ExecutorOptions {
  /** The columns to check. Default: every string of a row, however deep. */
  by?: string | readonly string[]
  /** Its own special tokens are not reported as markers, since other checks report them. */
  tokenizer?: EncoderDecoder
}

/** The matcher, for a preset that knows what each column is. */
export function contentByRoles(roles: Roles | undefined): Check<[], ContentOptions> {
  return {
    name: 'toHaveSoundContent',
    subject: 'rows',
    options: { tokenizer: is.checkedLater, by: either(is.string, is.strings), ...GROUP_RULES, ...EXECUTOR_RULES },
    recipe: { step: 'contentByRoles', args: [roles] },
    plan: (call) => plan(call, roles),
  }
}

export const toHaveSoundContent = contentByRoles(undefined)

async function plan(
  { name, subject, options, context: { redact = false } }: Call<ContentOptions>,
  roles: Roles | undefined,
): Promise<Plan> {
  const by = options.by === undefined ? undefined : [options.by].flat()
  const tokenizer = optionalTokenizer(name, options)
  const feed = rowsOf(name, subject)
  const controls = tokenizer ? await controlTokenFaults(tokenizer) : []
  const setting = new RowSetting(roles, (marker) => controls.some((fault) => fault.find(marker)))
  const conflicts = feed.traits?.holdsConversations ? new Conflicts() : undefined
  const isFirstReport = firstReports()

  let [saying, marks, strings] = [undefined as unknown as Saying, undefined as unknown as Marks, 0]
  const report: Report = (fault, index, { note: what, isHidden } = {}) => {
    if (!isFirstReport(saying.stored, fault)) return
    const [{ text, stored }, path] = [saying, [...saying.path]]
    const origin = stored && originOf(stored)!
    const describe: Describe = () => ({
      character: characterAt(text, index),
      note: [what, path.length > 0 && `in ${formatPath(path, { redact })}`].filter(Boolean).join(', ') || undefined,
      ...(!isHidden && { evidence: { text: quote(text, { around: index }) } }),
    })
    marks.flag(fault, describe, origin?.location)
  }
  function visit(next: Saying): void {
    strings++
    setting.see((saying = next))
    judge(saying, setting, report)
  }

  return createFold({
    feed,
    faults: CONTENT_FAULTS,
    start: () => ({ strings: 0, columns: new NamedColumns(by ?? []) }),
    merge: addUp,
    compare: conflicts?.compare,
    add(state, entry, ofEntry) {
      marks = ofEntry
      strings = 0
      setting.start(entry.value, entry.row)
      state.columns.add(entry)
      const looked = by && isRecord(entry.value) ? pickColumns(entry.value, by) : entry.value
      eachSaying(looked, { roles: by ? undefined : roles, isUndesirable: isUndesirable(entry) }, visit)
      state.strings += strings
      conflicts?.add(entry, marks)
    },
    finish(state, { checked, faulty }) {
      state.columns.refuseUnseen('by')
      if (state.strings === 0)
        throw new InputError(`There is nothing to check: the rows of ${feed.description} hold no text.`)
      return {
        expected: 'no secret, degenerate text or broken markup',
        measured: `${figure(faulty)} of ${plural(checked, 'row')} with a fault`,
        metrics: { rows: checked, faultyRows: faulty, strings: state.strings },
      }
    },
  })
}

/** A bad answer is what an unpaired preference with this label is for. */
function isUndesirable({ value, row = isRecord(value) ? value : undefined, location }: Entry<unknown>): boolean {
  const label = row?.kto_tag ?? row?.label
  return label !== undefined && readLabel(label, location) === false
}
