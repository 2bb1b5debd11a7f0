// Rows whose label says that their answer is one to avoid.
import type { Entry } from '../../core/entry.js'
import { quote } from '../../core/quote.js'
import { showValue } from '../../core/show-value.js'
import { isUnpaired, labelColumn } from '../../data/labels.js'
import { textOf, type Conversation } from '../../data/messages.js'
import { UNDESIRABLE, type MessageFault } from './faults.js'

const CLASSES = { false: /^\W*(no|false|0)\b|\b(no|false|0)\W*$/i, true: /^\W*(yes|true|1)\b|\b(yes|true|1)\W*$/i }
const LONGEST_CLASS = 40

/** What all labels together show: whether they judge the answers, or are the classes that the answers name. */
export class Labels {
  private hasOtherClass = false
  private hasWords = false
  private hasTag = false
  /** Whether some answer is not the yes or no that its label stands for. */
  private hasFreeAnswer = false
  /** The first two different answers under each label. */
  private readonly answers = { false: new Set<string>(), true: new Set<string>() }

  /** The fault of a row whose label is false. It stands only if `areVerdicts` in the end. */
  add({ value, row }: Entry<Conversation>): MessageFault[] {
    const column = labelColumn(value)
    const turn = column === undefined ? -1 : value.messages.findLastIndex(({ role }) => role === 'assistant')
    if (turn === -1 || value[column!] == null || value[column!] === '') return []
    const cell = value[column!]
    const spelled = typeof cell === 'object' ? '' : String(cell as string).trim()
    const isWord = /^(true|false|(un)?desirable|thumb.*)$/i.test(spelled)
    if (!isUnpaired(value) || (!isWord && row && labelColumn(row) !== undefined && !isUnpaired(row))) {
      this.hasOtherClass = true
      return []
    }
    const label = /^(false|undesirable|thumb.*down|0(\.0*)?)$/i.test(spelled) ? 'false' : 'true'
    const answer = textOf(value.messages[turn]!).trim()
    this.hasTag ||= /kto/i.test(column!)
    this.hasWords ||= isWord
    this.hasFreeAnswer ||= !CLASSES[label].test(
      answer.length > 200 ? `${answer.slice(0, 100)} ${answer.slice(-100)}` : answer,
    )
    this.note(label, answer.slice(0, LONGEST_CLASS + 1).toLowerCase())
    if (label === 'true') return []
    return [{ fault: UNDESIRABLE, message: turn, evidence: { label: showValue(cell), answer: quote(answer) } }]
  }

  merge(later: Labels): void {
    this.hasOtherClass ||= later.hasOtherClass
    this.hasWords ||= later.hasWords
    this.hasTag ||= later.hasTag
    this.hasFreeAnswer ||= later.hasFreeAnswer
    for (const label of ['false', 'true'] as const) for (const answer of later.answers[label]) this.note(label, answer)
  }

  get areVerdicts(): boolean {
    if (this.hasTag) return true
    if (!this.hasFreeAnswer) return false
    if (this.hasWords) return true
    const [zeros, ones] = [[...this.answers.false], [...this.answers.true]]
    const namesClass = (answers: string[]): boolean => answers.length === 1 && answers[0]!.length <= LONGEST_CLASS
    return !this.hasOtherClass && ones.length > 0 && !(namesClass(zeros) && namesClass(ones))
  }

  private note(label: 'false' | 'true', answer: string): void {
    if (this.answers[label].size < 2) this.answers[label].add(answer)
  }
}
