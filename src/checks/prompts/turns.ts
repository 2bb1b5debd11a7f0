import type { FindingCode } from '../../core/codes.js'
import type { RowFault } from '../../core/faults.js'
import type { Feed } from '../../core/feed.js'
import { createHandle } from '../../core/handle.js'
import { plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { strip } from '../../core/text.js'
import { meaningOf } from '../../data/ground-truth.js'
import { showsNothing, textOf, type Message } from '../../data/messages.js'
import type { Prompt } from '../../data/prompts.js'
import type { Call, Fold, Marks } from '../check.js'
import { HeldFaults } from '../common/held-faults.js'
import { toBeWellFormedConversations, type WellFormedOptions } from '../conversations/check.js'
import { callsOf } from '../conversations/tools.js'
import { ENDS_WITH_ANSWER, NO_QUESTION } from './faults.js'
import { createRule, type PromptRule } from './rule.js'

/** What is wrong only with a conversation that is to be imitated. */
const OF_ANSWERS: FindingCode[] = ['no-assistant-turn', 'ends-with-user', 'undesirable-answer']
/** Ends with an opening tag, fence or bracket, or with a colon. */
const LEFT_OPEN = /(<(?!br>|hr>|eo[st]|end)[a-z_]+>|```[a-z]+|[[{(:])$/i
const LONGEST_OPENER = 200

/** Whether the last turn is plainly a start for the model to continue. */
export function isPrefill(last: Message): boolean {
  const text = strip(textOf(last))
  return last.prefix === true || last.partial === true || (text.length <= LONGEST_OPENER && LEFT_OPEN.test(text))
}

/** One text that most prompts end with, and that is not their ground truth, is a prefill too. */
class SharedEnding {
  isShared = true
  private text: string | undefined

  add(text: string, groundTruth: unknown): void {
    this.isShared &&= text === (this.text ??= text) && !showsNothing(text) && meaningOf(text) !== meaningOf(groundTruth)
  }

  merge(later: SharedEnding): void {
    this.isShared &&= later.isShared && (later.text === undefined || later.text === (this.text ??= later.text))
  }
}

/** The rules of conversations, but for those that want an answer. */
export async function turnsRule(
  { name, context, options }: Call<WellFormedOptions>,
  feed: Feed<Prompt>,
): Promise<PromptRule> {
  const inner = { name, context, options, subject: createHandle(feed) }
  const conversations = (await toBeWellFormedConversations.plan(inner)) as Fold<Prompt, unknown>
  return createRule({
    start: () => ({
      turns: conversations.start(),
      answered: new HeldFaults(ENDS_WITH_ANSWER),
      ending: new SharedEnding(),
    }),
    add({ turns, answered, ending }, entry, marks) {
      const { messages, isPlainText, groundTruth } = entry.value
      const [turn, last] = [messages.length - 1, messages.at(-1)]
      if (messages.every(({ role }) => role === 'system' || role === 'developer')) marks.flag(NO_QUESTION)
      else if (last!.role === 'assistant' && !isPrefill(last!)) {
        const text = textOf(last!)
        ending.add(text, groundTruth)
        if (!showsNothing(text) || callsOf(last!).length > 0)
          answered.add(entry.location, marks.group, () => ({
            note: `in messages[${turn}]`,
            turn,
            evidence: { text: quote(text) },
          }))
      }
      // Plain text may have been rendered with the template already.
      const holds = ({ code }: RowFault): boolean =>
        !OF_ANSWERS.includes(code) && !(isPlainText && code === 'control-token-in-content')
      const flag: Marks['flag'] = (fault, ...rest) => (holds(fault) ? marks.flag(fault, ...rest) : undefined)
      return conversations.add(turns, entry, { ...marks, flag })
    },
    async finish({ turns, answered, ending }, read) {
      const { notes = [] } = await conversations.finish(turns, read)
      const arePrefills = ending.isShared && answered.count >= 3 && answered.count > read.checked / 2
      if (!arePrefills) answered.report(read)
      else
        notes.push(
          `${plural(answered.count, 'prompt')} end with the same assistant turn, which was taken for a prefill.`,
        )
      return { expected: 'sound turns that leave the answer to the model', notes }
    },
  })
}
