import { isRecord } from '../../core/values.js'
import type { Setting } from './judge.js'
import { eachSaying, type Roles, type Saying } from './sayings.js'

const WHOLE_PROMPTS = ['instruction', 'prompt', 'question', 'query']

/** Follows the texts of one row after another. What is seldom needed is worked out when it is. */
export class RowSetting implements Setting {
  private row: unknown
  private stored: unknown
  private prompts: string[] | undefined
  /** The last turn before this text that was no answer, and its text if it has just one. */
  private lastTurn: object | undefined
  private lastText: string | undefined
  private isInTurn = false

  constructor(
    private readonly roles: Roles | undefined,
    private readonly isOwnToken: (marker: string) => boolean,
  ) {}

  /** `stored` is the row that a conversation was made from. */
  start(row: unknown, stored: unknown): void {
    this.row = row
    this.stored = stored
    this.prompts = this.lastTurn = this.lastText = undefined
  }

  see({ text, role, turn }: Saying): void {
    this.isInTurn = turn !== undefined
    if (!turn || (role !== 'prompt' && role !== 'data')) return
    this.lastText = turn === this.lastTurn || role === 'data' ? undefined : text
    this.lastTurn = turn
  }

  readonly asked = (): string => this.allPrompts().join('\n')

  question(): string | undefined {
    if (this.isInTurn && this.lastTurn) return this.lastText
    const { row } = this
    if (!isRecord(row) || row.input) return undefined
    for (const name of WHOLE_PROMPTS) if (typeof row[name] === 'string') return row[name]
    return undefined
  }

  besides(question: string): string {
    return this.allPrompts()
      .filter((text) => text !== question)
      .join('\n')
  }

  readonly ownsMarker = (marker: string): boolean => this.isOwnToken(marker) || this.isRendered()

  /** A plain prompt, alone or with a completion, gets no template from the trainer, so it may have been given one. */
  private isRendered(): boolean {
    if (isRecord(this.row) && this.row.isPlainText === true) return true
    const { prompt, completion } = isRecord(this.stored) ? this.stored : ({} as Record<string, unknown>)
    return typeof completion === 'string' && typeof prompt === 'string' && /^\s*(<|\[INST\]|### )/.test(prompt)
  }

  private allPrompts(): string[] {
    if (this.prompts) return this.prompts
    const prompts: string[] = (this.prompts = [])
    eachSaying(this.row, { roles: this.roles }, ({ text, role }) => role === 'prompt' && prompts.push(text))
    return prompts
  }
}
