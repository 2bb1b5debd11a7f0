import type { RowFault } from '../../core/faults.js'
import type { Evidence } from '../../core/report.js'

/** A fault, in one place. */
export interface MessageFault {
  fault: RowFault
  /** The index of the message. Undefined where there is none. */
  message: number | undefined
  /** Completes "messages[2] …". */
  note?: string
  character?: number
  evidence?: Evidence
}

export type CallFault = Omit<MessageFault, 'message'>

export const UNKNOWN_ROLE: RowFault = {
  code: 'unknown-role',
  what: 'with an unknown role',
  cause:
    "The role is misspelled or missing, or a conversion from ShareGPT kept 'human' and 'gpt'. Templates drop such a turn, refuse it, or print it untrained.",
  fix: 'Rename it to system, developer, user, assistant or tool.',
}

export const ROLE_ORDER: RowFault = {
  code: 'role-order',
  what: 'with turns out of order',
  cause: 'A turn was lost, doubled or moved. Many templates refuse this, and others mark the wrong turns as answers.',
  fix: 'Put the system message first, then let user and assistant take turns. Join messages of one speaker.',
}

export const UNANSWERED_CALL: RowFault = {
  code: 'role-order',
  what: 'with a tool call that gets no result',
  cause: 'The result was lost, or has another role. The model learns to go on as if it had one.',
  fix: "Put a message with the role 'tool' after the call, or end the conversation at the call.",
}

export const EMPTY_MESSAGE: RowFault = {
  code: 'empty-message',
  what: 'with an empty message',
  cause:
    'A generation or a cleaning step left nothing, or the text is under another key. An empty answer teaches the model to stop at once.',
  fix: "Put the text in 'content', or drop the conversation.",
}

export const NO_ASSISTANT: RowFault = {
  code: 'no-assistant-turn',
  what: 'with no assistant turn',
  cause: 'The prompt was never answered, so there is nothing to train on.',
  fix: 'Drop these conversations, or add their answers.',
}

export const PROMPT_ONLY: RowFault = {
  code: 'no-assistant-turn',
  what: 'with a ground truth in place of an assistant turn',
  cause: 'These are prompts for reinforcement learning. As chats they have nothing to train on.',
  fix: 'Check them with describePromptSet. To fine-tune on them, add each answer as an assistant turn.',
}

export const UNDESIRABLE: RowFault = {
  code: 'undesirable-answer',
  what: 'whose label says that the answer is one to avoid',
  cause:
    'These are unpaired preferences, as for KTO. Fine-tuning ignores the label, and teaches the bad answers with the good.',
  fix: 'Check them with describePreferenceData. To fine-tune on them, keep only the rows whose label is true.',
}

export const NO_WEIGHT: RowFault = {
  code: 'no-assistant-turn',
  what: 'with a weight of 0 on every assistant turn',
  cause: 'All answers are kept out of the loss, so there is nothing to train on.',
  fix: 'Give one answer a weight of 1, or drop the conversation.',
}

export const ENDS_UNANSWERED: RowFault = {
  code: 'ends-with-user',
  what: 'with no answer to the last turn',
  cause: 'The conversation was cut, or its last turn was never answered. That turn costs tokens and teaches nothing.',
  fix: 'Remove what follows the last assistant turn.',
}

export const MALFORMED_CALL: RowFault = {
  code: 'invalid-tool-call',
  what: 'with a tool call that cannot be read',
  cause:
    'The call was cut off, or written with str() in place of json.dumps. The model learns calls that do not parse.',
  fix: 'Give the assistant a list of {"type": "function", "function": {"name", "arguments"}}, with a JSON object as arguments.',
}

export const UNDECLARED_TOOL: RowFault = {
  code: 'invalid-tool-call',
  what: 'with a call to a tool that is not declared',
  cause: "The tool was renamed, or is missing from the row's tools. The model learns to make tools up.",
  fix: 'Correct the name, or add the tool to tools.',
}

export const UNDECLARED_KEY: RowFault = {
  code: 'invalid-tool-call',
  what: 'with an argument that its tool does not declare',
  cause: 'The call and the declaration disagree. The model learns to make arguments up.',
  fix: "Correct the key, or add it to the tool's parameters.properties.",
}

export const MISSING_ARGUMENT: RowFault = {
  code: 'invalid-tool-call',
  what: 'with a call that lacks a required argument',
  cause: "The tool's schema requires it, and it is absent or null. The model learns calls that the tool refuses.",
  fix: "Add the argument, or take it out of the tool's required.",
}

export const WRONG_ARGUMENT: RowFault = {
  code: 'invalid-tool-call',
  what: "with an argument that does not fit its tool's schema",
  cause: 'It has another type or value than is declared. The model learns calls that the tool refuses.',
  fix: "Correct the value, or the tool's parameters.",
}

export const UNUSABLE_SCHEMA: RowFault = {
  code: 'invalid-tool-call',
  what: 'with a call to a tool whose schema cannot be applied',
  cause:
    'A $ref in it leads back to itself, a keyword has a value of the wrong kind, or a pattern takes seconds to match.',
  fix: "Make the tool's parameters a valid JSON Schema.",
}

export const ORPHAN_RESULT: RowFault = {
  code: 'orphan-tool-result',
  what: 'with a tool result that answers no call',
  cause: "The call was lost, is written in the assistant's content without tags, or has another id.",
  fix: 'Put the call in tool_calls of the assistant turn just before, with the id that the result names.',
}
