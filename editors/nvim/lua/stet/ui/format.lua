-- Turns values into text that is safe to show and easy to read.
local M = {}

-- Control, format and filler characters, which can hide text or change its order.
-- stylua: ignore
local INVISIBLE_RANGES = {
  { 0x0, 0x1F }, { 0x7F, 0x9F }, { 0xAD, 0xAD }, { 0x34F, 0x34F }, { 0x61C, 0x61C }, { 0x115F, 0x1160 },
  { 0x180E, 0x180E }, { 0x200B, 0x200F }, { 0x2028, 0x202E }, { 0x2060, 0x206F }, { 0x3164, 0x3164 },
  { 0xFEFF, 0xFEFF }, { 0xFFA0, 0xFFA0 }, { 0xFFF9, 0xFFFB }, { 0xE0000, 0xE01EF },
}

M.NON_ASCII_CHARACTER = '[\194-\244][\128-\191]+'

---Returns a name such as `<U+202E>` if the character is invisible.
---@param character string
---@return string?
function M.invisible_name(character)
  local code = #character == 1 and character:byte() or vim.fn.char2nr(character)
  for _, range in ipairs(INVISIBLE_RANGES) do
    if code >= range[1] and code <= range[2] then
      return ('<U+%04X>'):format(code)
    end
  end
end

---Spells out invisible characters, line breaks included.
---@param text string
---@return string
function M.visible(text)
  return (text:gsub('[%z\1-\31\127]', M.invisible_name):gsub(M.NON_ASCII_CHARACTER, M.invisible_name))
end

---@param text string
---@param width integer In screen cells.
---@return string
function M.truncate(text, width)
  if vim.api.nvim_strwidth(text) <= width then
    return text
  end
  local characters = width - 1
  while characters > 0 and vim.api.nvim_strwidth(vim.fn.strcharpart(text, 0, characters)) >= width do
    characters = characters - 1
  end
  return vim.fn.strcharpart(text, 0, characters) .. '…'
end

---@param number integer
---@param noun string
---@return string
function M.count(number, noun)
  return ('%d %s%s'):format(number, noun, number == 1 and '' or 's')
end

---@param bytes integer
---@return string
function M.size(bytes)
  if bytes < 1024 then
    return M.count(bytes, 'byte')
  end
  return bytes < 2 ^ 20 and ('%.1f KiB'):format(bytes / 2 ^ 10) or ('%.1f MiB'):format(bytes / 2 ^ 20)
end

---@param time_ms integer Since 1970.
---@return string
function M.age(time_ms)
  local minutes = math.floor((os.time() - time_ms / 1000) / 60)
  if minutes < 1 then
    return 'just now'
  elseif minutes < 60 then
    return ('%d min ago'):format(minutes)
  elseif minutes < 24 * 60 then
    return M.count(math.floor(minutes / 60), 'hour') .. ' ago'
  end
  return M.count(math.floor(minutes / (24 * 60)), 'day') .. ' ago'
end

return M
