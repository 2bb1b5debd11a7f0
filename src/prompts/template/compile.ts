import { Template } from '@huggingface/jinja'
import { messageOf } from '../../core/errors.js'
import { TemplateError } from './error.js'

export interface Rendered {
  text: string
  /** `{% generation %}` spans, `[start, end)` in UTF-16 indexes. */
  generation: [number, number][]
}

export interface Compiled {
  hasGeneration: boolean
  run(variables: Record<string, unknown>): Rendered
}

const TAG = /\{%(-?)\s*(end)?generation\s*(-?)%\}/g

export function compile(source: string): Compiled {
  const marked = source
    .replace(/\r\n?/g, '\n')
    .replace(TAG, (_, left, end, right) => `{%${left} if true %}${end ? '\uFDD1' : '\uFDD0'}{% endif ${right}%}`)
  const template = new Template(marked)
  return {
    hasGeneration: marked.includes('\uFDD0'),
    run(variables) {
      let raw: string
      try {
        raw = template.render(variables)
      } catch (error) {
        throw new TemplateError(messageOf(error), source.includes('raise_exception'))
      }
      const generation: [number, number][] = []
      let text = ''
      for (const [i, piece] of raw.split(/[\uFDD0\uFDD1]/).entries()) {
        if (i % 2 === 1) generation.push([text.length, text.length + piece.length])
        text += piece
      }
      return { text, generation }
    },
  }
}
