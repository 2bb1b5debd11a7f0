import type { Conversation } from '../../data/messages.js'
import { PROBES, TOOL, TOOL_FORMS } from '../../templates/probe-conversations.js'
import { examine, type TemplateUnderTest, type Examined } from './examine.js'
import { FAULTS, type TemplateFault } from './faults.js'
import { findMarks, markConversation, type Mark } from './marks.js'

export interface ExaminedProbe extends Examined {
  name: string
}

const LOSSES: ReadonlySet<string> = new Set([
  'template-error',
  'content-dropped',
  'tool-calls-dropped',
  'tool-call-changed',
])
const isLoss = ({ fault }: TemplateFault): boolean => LOSSES.has(fault.code) && fault.severity !== 'warning'
const isRefusal = ({ raised }: TemplateFault): boolean => raised === true

/** Examines conversations of our own. What a template merely does not offer is a warning, as no data may need it. */
export async function runProbes(
  tested: TemplateUnderTest,
  asGiven: (probe: Conversation) => Conversation,
): Promise<ExaminedProbe[]> {
  const takesOnlyParts =
    !printsAny(tested, { messages: PROBES.plain }, ['text']) &&
    printsAny(tested, { messages: PROBES['content as parts'] }, ['part'])
  const prepare = (probe: Conversation): Conversation => asGiven(takesOnlyParts ? inParts(probe) : probe)
  const run = async (name: string, probe: Conversation): Promise<ExaminedProbe> => ({
    name,
    ...(await examine(prepare(probe), tested)),
  })
  const runNamed = (name: keyof typeof PROBES): Promise<ExaminedProbe> => run(name, { messages: PROBES[name] })
  const prints = (probe: Conversation, ...pieces: Mark['piece'][]): boolean => printsAny(tested, prepare(probe), pieces)

  // Losing a call is an error only in the first form, and only if no form works.
  const forms = await Promise.all(TOOL_FORMS.map(([name, probe]) => run(name, probe)))
  const oneWorks = forms.some(({ faults }) => !faults.some(isLoss))
  const hasTools =
    prints({ messages: PROBES.plain, tools: [TOOL] }, 'tools') || TOOL_FORMS.some(([, probe]) => prints(probe, 'call'))
  const readsReasoning = prints({ messages: PROBES['reasoning in a field'] }, 'reasoning')
  return [
    await runNamed('plain'),
    excuse(await runNamed('system'), isRefusal),
    await runNamed('several turns'),
    excuse(
      await runNamed('reasoning in the content'),
      (each) => isRefusal(each) || each.fault === FAULTS.lastReasoning,
    ),
    ...(readsReasoning ? [excuse(await runNamed('reasoning in a field'), isRefusal)] : []),
    ...forms.map((form, i) =>
      excuse(
        form,
        (each) =>
          each.fault === FAULTS.doubleEncoded || (isLoss(each) && (i > 0 || oneWorks || !hasTools || isRefusal(each))),
      ),
    ),
    excuse(await runNamed('content as parts'), isLoss),
  ]
}

function printsAny({ render }: TemplateUnderTest, probe: Conversation, pieces: Mark['piece'][]): boolean {
  const marked = markConversation(probe)
  const text = render(marked)
  const found = findMarks(typeof text === 'string' ? text : '')
  return marked.marks.some(({ piece, word }) => pieces.includes(piece) && found.has(word))
}

/** As the processor of a model for pictures hands text to its template. */
function inParts(probe: Conversation): Conversation {
  const messages = probe.messages.map((message) =>
    typeof message.content === 'string' ? { ...message, content: [{ type: 'text', text: message.content }] } : message,
  )
  return { ...probe, messages }
}

function excuse(probed: ExaminedProbe, applies: (each: TemplateFault) => boolean): ExaminedProbe {
  const faults = probed.faults.map((each) =>
    applies(each) ? { ...each, fault: { ...each.fault, severity: 'warning' as const } } : each,
  )
  return { ...probed, faults }
}
