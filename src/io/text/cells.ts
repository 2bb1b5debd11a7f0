import { isRecord } from '../../core/values.js'
import { parseJson } from './json-value.js'
import { parsePythonLiteral } from './python-literal.js'

const STARTS_LIKE_A_LIST = /^\s*\[\s*\{\s*['"]/

/** A cell's list of chat messages, written as JSON or as a Python literal. Any other cell stays the text that it is. */
export function readCell(cell: string): unknown {
  if (!STARTS_LIKE_A_LIST.test(cell)) return cell
  for (const parse of [parseJson, parsePythonLiteral]) {
    try {
      const list = parse(cell) as unknown[]
      return list.every((item) => isRecord(item) && ('role' in item || 'from' in item)) ? list : cell
    } catch {
      // Try the other spelling.
    }
  }
  return cell
}
