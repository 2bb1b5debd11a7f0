import { escapeCharacter } from '../../../core/escape.js'
import { button, type Child, h, replace, reveal } from './dom.js'
import type { Query } from './query.js'

const INVISIBLE = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}])/u

/** For an attribute or a chart, which can hold no element. */
export function spelled(text: string): string {
  return text
    .split(INVISIBLE)
    .map((part, i) => (i % 2 === 0 ? part : escapeCharacter(part)))
    .join('')
}

/** Text with what cannot be seen spelled out, in a style that tells it from a typed backslash. */
export function visible(text: string, keepLines = false): Child[] {
  return text
    .split(INVISIBLE)
    .map((part, i) => (i % 2 === 0 || (keepLines && part === '\n') ? part : h('span', 'escape', escapeCharacter(part))))
}

/** Visible text with its lines kept and what was searched for marked. */
export function marked(text: string, query: Query): Child[] {
  const parts: Child[] = []
  let from = 0
  for (const { index, 0: found } of query ? text.matchAll(query) : []) {
    parts.push(visible(text.slice(from, index), true), h('mark', {}, visible(found, true)))
    from = index + found.length
  }
  return [parts, visible(text.slice(from), true)]
}

const SCROLLS_FROM = 300
const MOST_CHARACTERS = 20_000

/** The user's own text. Each paragraph takes its own direction, and a long text scrolls in its box. */
export function prose(text: string, query: Query): HTMLElement {
  if (text === '') return absent('empty')
  const isLong = text.length > SCROLLS_FROM || text.split('\n').length > 6
  const box = h('div', { class: isLong ? 'prose scrolls' : 'prose', tabindex: isLong && 0 })
  let end = MOST_CHARACTERS + (query ? Math.max(0, text.search(query)) : 0)
  if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++
  const showAll = (): void => {
    replace(box, marked(text, query))
    box.focus()
  }
  replace(box, marked(text.slice(0, end), query), end < text.length && button('Show the rest', showAll))
  if (isLong) reveal(box, 'mark')
  return box
}

export function absent(words: string): HTMLElement {
  return h('span', 'absent', words)
}
