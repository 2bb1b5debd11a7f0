import { tryParse } from './json-value.js'
import { parsePythonLiteral } from './python-literal.js'

/** A list or an object that is written as JSON or as a Python literal. Anything else stays as it is. */
export function unpack(cell: unknown): unknown {
  if (typeof cell !== 'string' || !/^\s*[[{]/.test(cell)) return cell
  return tryParse(cell) ?? tryParse(cell, parsePythonLiteral) ?? cell
}
