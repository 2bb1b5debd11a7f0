import type { SchemaElement } from 'hyparquet'
import { parseFloat16 } from 'hyparquet/src/convert.js'
import {
  toBytes,
  toDate,
  toDecimal,
  toInteger,
  toText,
  toTime,
  toTimestamp,
  toUuid,
  unsupportedType,
} from '../tables/values.js'

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 }
const JULIAN_1970 = 2_440_588n

/** Turns a stored value into the value of a row. Old files declare a converted type, and new ones a logical type. */
export function converterOf(element: SchemaElement): (stored: never) => unknown {
  const { type, converted_type: converted, logical_type: logical } = element
  const declared = logical?.type ?? converted
  const digits = logical && 'unit' in logical ? DIGITS[logical.unit] : converted?.endsWith('MICROS') ? 6 : 3
  switch (declared) {
    case 'STRING':
    case 'UTF8':
    case 'ENUM':
    case 'JSON':
      return toText
    case 'UUID':
      return toUuid
    case 'FLOAT16':
      return parseFloat16
    case 'DATE':
      return toDate
    case 'DECIMAL': {
      const scale = (logical?.type === 'DECIMAL' ? logical.scale : element.scale) ?? 0
      return (stored: number | bigint | Uint8Array) =>
        toDecimal(typeof stored === 'object' ? fromBigEndian(stored) : BigInt(stored), scale)
    }
    case 'TIME':
    case 'TIME_MILLIS':
    case 'TIME_MICROS':
      return (count: number | bigint) => toTime(BigInt(count), digits)
    case 'TIMESTAMP':
    case 'TIMESTAMP_MILLIS':
    case 'TIMESTAMP_MICROS':
      return (count: bigint) => toTimestamp(count, digits, logical?.type !== 'TIMESTAMP' || logical.isAdjustedToUTC)
    case 'INTERVAL':
      throw unsupportedType('interval', element.name)
  }
  const isUnsigned = logical?.type === 'INTEGER' ? !logical.isSigned : converted?.startsWith('UINT')
  switch (type) {
    case 'BOOLEAN':
      return Boolean
    case 'INT32':
      return isUnsigned ? (value: number) => value >>> 0 : Number
    case 'INT64':
      return isUnsigned ? (value: bigint) => toInteger(BigInt.asUintN(64, value)) : toInteger
    case 'INT96':
      return (value: bigint) =>
        toTimestamp(((value >> 64n) - JULIAN_1970) * 86_400_000_000_000n + BigInt.asUintN(64, value), 9, false)
    case 'FLOAT':
    case 'DOUBLE':
      return Number
    default:
      return toBytes
  }
}

function fromBigEndian(bytes: Uint8Array): bigint {
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${Buffer.from(bytes).toString('hex')}`))
}
