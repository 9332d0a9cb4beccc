-- Answers workspace/applyEdit. Unlike Neovim's own handler, it says `applied` only when it is so.
local documents = require('stet.buffers.documents')
local text = require('stet.buffers.text')

local M = {}

---Returns the byte offset at which each line starts, by LSP's rule: LF, CRLF and CR all end a line.
---@param content string
---@return integer[]
local function line_offsets(content)
  local offsets = { 0 }
  -- Turning each CRLF into a space and an LF leaves one byte for each line's end, where it was.
  for position in content:gsub('\r\n', ' \n'):gmatch('()[\r\n]') do
    table.insert(offsets, position)
  end
  return offsets
end

---@param content string
---@param edits lsp.TextEdit[] With columns in bytes.
---@return string
local function splice(content, edits)
  local offsets, spans = line_offsets(content), {}
  ---@param position lsp.Position
  ---@return integer
  local function offset_of(position)
    return (offsets[position.line + 1] or #content) + position.character
  end
  for order, edit in ipairs(edits) do
    local range = edit.range
    spans[order] =
      { from = offset_of(range.start), to = offset_of(range['end']), text = edit.newText, order = order }
  end
  table.sort(spans, function(a, b)
    return a.from < b.from or a.from == b.from and a.order < b.order
  end)
  local pieces, copied = {}, 0
  for _, span in ipairs(spans) do
    table.insert(pieces, content:sub(copied + 1, span.from) .. span.text)
    copied = span.to
  end
  return table.concat(pieces) .. content:sub(copied + 1)
end

---@param changes table[]
---@return string? failure
local function apply(changes)
  local change = #changes == 1 and changes[1] or {}
  local document = change.textDocument and documents.find(change.textDocument.uri)
  if not document then
    return 'the edit must name one open document'
  end
  documents.flush(document)
  if not document.stamp or change.textDocument.version ~= document.version then
    return 'the buffer has changed'
  elseif documents.state(document).lossy then
    return 'the buffer does not hold the exact text of its file'
  elseif not vim.bo[document.buffer].modifiable then
    return "the buffer has 'modifiable' off"
  end
  local ok, err = pcall(text.set, document.buffer, splice(text.get(document.buffer), change.edits))
  documents.flush(document)
  return not ok and tostring(err) or nil
end

---@param params lsp.ApplyWorkspaceEditParams
---@param reply fun(result: lsp.ApplyWorkspaceEditResult)
function M.apply(params, reply)
  local failure = apply(params.edit.documentChanges or {})
  reply({ applied = failure == nil, failureReason = failure })
end

return M
