import { isTurn } from '../columns.js'
import { tryParse } from './json-value.js'
import { parsePythonLiteral } from './python-literal.js'

const STARTS_LIKE_A_LIST = /^\s*\[\s*\{\s*['"]/

/** A list or an object that is written as JSON or as a Python literal. Anything else stays as it is. */
export function unpack(cell: unknown): unknown {
  if (typeof cell !== 'string' || !/^\s*[[{]/.test(cell)) return cell
  return tryParse(cell) ?? tryParse(cell, parsePythonLiteral) ?? cell
}

/** A cell's list of chat messages, written as JSON or as a Python literal. Any other cell stays the text that it is. */
export function readCell(cell: string): unknown {
  if (!STARTS_LIKE_A_LIST.test(cell)) return cell
  const list = unpack(cell)
  return Array.isArray(list) && list.every(isTurn) ? list : cell
}
