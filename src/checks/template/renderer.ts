import type { Conversation } from '../../data/messages.js'
import { TemplateError, type ChatTemplate } from '../../templates/jinja/index.js'

/** The text, or why the template gives none. */
export type Render = (conversation: Conversation, addGenerationPrompt?: boolean) => string | TemplateError

export function rendererOf(template: ChatTemplate, common: Record<string, unknown> | undefined): Render {
  return ({ messages, tools, variables }, addGenerationPrompt = false) => {
    try {
      return template.render({ messages, tools, addGenerationPrompt, variables: { ...common, ...variables } }).text
    } catch (error) {
      if (error instanceof TemplateError) return error
      throw error
    }
  }
}

export function firstMessages<T extends Conversation>(conversation: T, count: number): T {
  return { ...conversation, messages: conversation.messages.slice(0, count) }
}
