-- Finds out whether Neovim could decode a file.
local M = {}

local REPLACEMENT = '\239\191\189'

---Returns the length of the UTF-8 character that starts with a non-ASCII byte, or nil if it is invalid.
---@param text string
---@param start integer
---@return integer?
local function character_length(text, start)
  local lead = text:byte(start)
  if lead < 0xC2 or lead > 0xF4 then
    return nil
  end
  local length = lead < 0xE0 and 2 or lead < 0xF0 and 3 or 4
  -- The second byte's range rules out overlong forms, surrogates and code points past U+10FFFF.
  local low = lead == 0xE0 and 0xA0 or lead == 0xF0 and 0x90 or 0x80
  local high = lead == 0xED and 0x9F or lead == 0xF4 and 0x8F or 0xBF
  for index = start + 1, start + length - 1 do
    local byte = text:byte(index) or 0
    if byte < low or byte > high then
      return nil
    end
    low, high = 0x80, 0xBF
  end
  return length
end

---Replaces each byte that is not UTF-8 with U+FFFD, as JSON requires.
---@param text string
---@return string
function M.to_valid_utf8(text)
  local pieces, copied, index = {}, 0, 1
  while index <= #text do
    local length = text:byte(index) < 0x80 and 1 or character_length(text, index)
    if not length then
      table.insert(pieces, text:sub(copied + 1, index - 1) .. REPLACEMENT)
      copied = index
    end
    index = index + (length or 1)
  end
  return copied == 0 and text or table.concat(pieces) .. text:sub(copied + 1)
end

---Tells whether the file has bytes that `encoding` cannot carry into a buffer and back.
---@param path string
---@param encoding string
---@return boolean
function M.loses_bytes(path, encoding)
  local file = vim.fn.getftype(vim.fn.resolve(path)) == 'file' and io.open(path, 'rb')
  if not file then
    return false
  end
  local bytes = file:read('*a') or ''
  file:close()
  if encoding == '' or encoding == 'utf-8' then
    return M.to_valid_utf8(bytes) ~= bytes
  end
  local decoded = vim.iconv(bytes, encoding, 'utf-8')
  return not decoded or vim.iconv(decoded, 'utf-8', encoding) ~= bytes
end

return M
