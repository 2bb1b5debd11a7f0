import type { Faults, RowFault } from '../../core/faults.js'
import { quote } from '../../core/quote.js'
import { countText } from '../../core/text.js'
import type { Remark } from '../../formats/example.js'
import { PROMPT_TWICE } from './faults.js'

const ECHO: RowFault = { ...PROMPT_TWICE, variant: 'echo' }

/**
 * Rows of plain text whose answers begin with the prompt, where that alone proves nothing: "Hello" is answered with
 * "Hello!", and one answer may quote its question. They are faults once most rows are written so.
 */
export class Echoes {
  private count = 0
  private withNoOtherFault = 0
  /** The rows that hold a prompt of more than one word, in doubt or not. */
  private telling = 0

  add(prompt: string | undefined, others: Remark[]): Remark[] {
    if (prompt === undefined) return []
    const { words, bytes, characters } = countText(prompt)
    if (words > 1 || bytes > characters) this.telling++
    if (others.some(({ fault }) => fault === PROMPT_TWICE)) return []
    this.count++
    if (others.length === 0) this.withNoOtherFault++
    return [{ fault: ECHO, evidence: { again: quote(prompt) } }]
  }

  merge(later: Echoes): void {
    this.count += later.count
    this.withNoOtherFault += later.withNoOtherFault
    this.telling += later.telling
  }

  /** Returns how many rows are sound after all. */
  finish(faults: Faults, rows: number): number {
    if (this.count === 0) return 0
    const tally = faults.withdraw(ECHO)
    if (this.telling <= rows / 2) return this.withNoOtherFault
    faults.tallyOf(PROMPT_TWICE).merge(tally)
    return 0
  }
}
