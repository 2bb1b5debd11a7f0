import { escapeInvisible } from '../core/escape.js'
import type { RowFault } from '../core/faults.js'
import { Runaway } from '../core/python/error.js'
import type { Message } from '../data/messages.js'
import { TemplateError, type ChatTemplate, type RenderRequest } from '../templates/jinja/index.js'
import { diagnose } from '../templates/remedies.js'
import { orRefusal } from '../templates/render.js'
import type { Remark } from './example.js'

function refusal(cause: string, fix: string): RowFault {
  return { code: 'template-error', what: 'skipped, as the chat template failed on them', cause, fix }
}

const RAISED = refusal(
  'The template refuses such a conversation. Training would stop here with the same words.',
  'Change the rows as the template asks, or use a template that takes them.',
)
const FAILED = refusal(
  'The template reads something that these rows lack, or hold as another type.',
  'Give the messages the fields that the template reads, or use a template that takes them.',
)

/** Why a template failed on a conversation. A fix is named only if the template takes the row once it is applied. */
export function explainRefusal(template: ChatTemplate, request: RenderRequest, error: TemplateError): Remark {
  const renders = (messages: readonly Message[]): boolean =>
    typeof orRefusal(() => template.render({ ...request, messages }).text) === 'string'
  const plain = error.raised ? RAISED : FAILED
  const fault =
    error instanceof Runaway || renders(request.messages) ? plain : diagnose(plain, [...request.messages], renders)
  const words = error.message.length > 300 ? `${error.message.slice(0, 300)}…` : error.message
  return { fault, evidence: { template: escapeInvisible(words) } }
}
