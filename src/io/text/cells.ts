import { isTurn } from '../columns.js'
import { unpack } from './unpack.js'

export { unpack }

const STARTS_LIKE_A_LIST = /^\s*\[\s*\{\s*['"]/

/** A cell's list of chat messages, written as JSON or as a Python literal. Any other cell stays the text that it is. */
export function readCell(cell: string): unknown {
  if (!STARTS_LIKE_A_LIST.test(cell)) return cell
  const list = unpack(cell)
  return Array.isArray(list) && list.every(isTurn) ? list : cell
}
