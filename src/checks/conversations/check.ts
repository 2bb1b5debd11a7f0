import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import type { RowFault } from '../../core/faults.js'
import { figure, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { quote } from '../../core/quote.js'
import { characterAt } from '../../core/text.js'
import { toJson } from '../../core/values.js'
import { conversationsOf } from '../../data/conversations/index.js'
import { firstReports, originOf } from '../../data/conversations/origin.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import type { MediaKind } from '../../data/media.js'
import { REASONING_FIELDS, textOf, type Message } from '../../data/messages.js'
import { rowsOf } from '../../data/rows.js'
import { functionOf } from '../../data/tool-calls.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { addUp, createFold, type Check } from '../check.js'
import { controlTokenFaults, noteOnControls, type TextFault } from '../clean-text/faults.js'
import { examineMedia } from '../media/examine.js'
import { UNPLACED } from '../media/faults.js'
import { MediaFiles } from '../media/files.js'
import { withoutPlaceholders } from '../media/placeholders.js'
import { viewConversations } from '../views/view-conversations.js'
import { createArgumentJudge } from './arguments.js'
import { UNDESIRABLE, type MessageFault } from './faults.js'
import { FaultyRows } from './provisional.js'
import { callsOf, findToolFaults } from './tools.js'
import { findEmptyMessages, findRoleFaults } from './turns.js'
import { Labels } from './verdicts.js'

export interface WellFormedOptions extends GroupOptions, ExecutorOptions {
  /** Also look for content that spells its special tokens. */
  tokenizer?: EncoderDecoder
  /** Where the paths of pictures, sounds and videos start. Default: the data file's folder, and those near it. */
  mediaFolder?: string
}

export const toBeWellFormedConversations: Check<[], WellFormedOptions> = {
  name: 'toBeWellFormedConversations',
  subject: 'conversations',
  options: { tokenizer: is.checkedLater, mediaFolder: is.string, ...GROUP_RULES, ...EXECUTOR_RULES },
  async plan({ name, subject, options, context }) {
    const tokenizer = optionalTokenizer(name, options)
    const feed = conversationsOf(rowsOf(name, subject))
    const controls = tokenizer ? await controlTokenFaults(tokenizer) : []
    const files = new MediaFiles(name, options.mediaFolder, context)
    const judgeArguments = await createArgumentJudge()
    const isFirstReport = firstReports()
    return createFold({
      feed,
      noun: 'conversation',
      viewer: () => viewConversations(context),
      start: () => ({
        messages: 0,
        toolCalls: 0,
        faulty: new FaultyRows(),
        withoutTools: 0,
        unsought: 0,
        hasPlaceholders: false,
        labels: new Labels(),
      }),
      merge: addUp,
      add(counts, entry, { flag, pointAt, group }) {
        const { value, location } = entry
        const { messages, tools } = value
        const calls = messages.reduce((sum, message) => sum + callsOf(message).length, 0)
        counts.messages += messages.length
        counts.toolCalls += calls
        if (calls > 0 && tools === undefined) counts.withoutTools++
        const media = examineMedia(entry, files)
        counts.unsought += media.unsought
        counts.hasPlaceholders ||= media.placed.length > 0
        const found: MessageFault[] = [
          ...findRoleFaults(value),
          ...findEmptyMessages(messages),
          ...findToolFaults(value, judgeArguments),
          ...findControlTokens(messages, controls, media.placed),
          ...media.faults,
          ...counts.labels.add(entry),
        ]
        if (found.length > 0)
          counts.faulty.add(
            found.map(({ fault }) => fault),
            group,
          )
        const counted = new Set<RowFault>()
        for (const { fault, message: turn, note, character, evidence } of found) {
          const message = messages[turn ?? -1]
          const origin = message && originOf(message)
          pointAt(fault, origin?.location ?? location, () => (message ? [turn!] : []))
          if (counted.has(fault) || !isFirstReport(message, fault)) continue
          counted.add(fault)
          const path = origin?.path ?? `messages[${turn}]`
          const said = !message ? note : note === undefined ? `in ${path}` : `${path} ${note}`
          flag(fault, () => ({ note: said, turn, character, evidence }), origin?.location ?? location)
        }
      },
      finish({ withoutTools, unsought, hasPlaceholders, labels, faulty, ...counts }, read) {
        const { checked, faults } = read
        const notes = noteOnControls(tokenizer, controls)
        if (!labels.areVerdicts) faulty.withdraw(UNDESIRABLE, read)
        if (!hasPlaceholders && faulty.withdraw(UNPLACED, read))
          notes.push('No row has a placeholder for its media, so the trainer is taken to add them, as TRL does.')
        if (unsought > 0)
          notes.push(
            `${plural(unsought, 'media file')} of rows on the Hub went unchecked. Name their folder in mediaFolder.`,
          )
        if (withoutTools > 0)
          notes.push(
            `Names and arguments of calls were not checked in ${plural(withoutTools, 'conversation')} without tools.`,
          )
        return {
          expected: `sound roles, content, tool calls and links${tokenizer ? `, and no special token of ${tokenizer.name}` : ''}`,
          measured: `${figure(faulty.count)} of ${plural(checked, 'conversation')} with a fault in their messages`,
          metrics: { conversations: checked, ...counts, faultyConversations: faulty.count },
          notes,
          findings: faults.findings('conversation'),
        }
      },
    })
  },
}

function findControlTokens(messages: Message[], controls: TextFault[], placed: MediaKind[]): MessageFault[] {
  if (controls.length === 0) return []
  const found: MessageFault[] = []
  messages.forEach((message, i) => {
    const search = (text: unknown, note?: string, media: MediaKind[] = []): void => {
      if (typeof text !== 'string') return
      for (const fault of controls) {
        const match = fault.find(withoutPlaceholders(text, media))
        if (!match) continue
        const evidence = { text: quote(text, { around: match.index }), ...match.evidence }
        found.push({ fault, message: i, note, character: characterAt(text, match.index), evidence })
      }
    }
    search(textOf(message), undefined, placed)
    for (const field of REASONING_FIELDS) search(message[field], 'has it in its reasoning')
    for (const call of callsOf(message)) {
      const given = functionOf(call).arguments
      search(typeof given === 'string' ? given : toJson(given), 'has it in the arguments of a call')
    }
  })
  return found
}
