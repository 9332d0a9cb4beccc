-- The body of a review that has no side-by-side diff: commands, reads, renames, deletes and binary writes.
local format = require('stet.ui.format')
local paint = require('stet.ui.paint')

local M = {}

local MAX_EXCERPT_LINES = 200
local CONFINEMENT = {
  bubblewrap = { 'bubblewrap: it can write only to the workspace, caches and allowed paths', 'StetGood' },
  landlock = { 'Landlock: it can write only to the workspace, caches and allowed paths', 'StetGood' },
  none = { 'none: it can do anything that you can', 'StetDanger' },
}

---@param headline stet.Span
---@param subject stet.Line[]
---@param facts [string, stet.Span][]
---@return stet.Line[]
local function card(headline, subject, facts)
  local lines = { {}, { { '  ' }, headline }, {} }
  for _, line in ipairs(subject) do
    table.insert(lines, { { '    ' }, unpack(line) })
  end
  table.insert(lines, {})
  local rows = vim.tbl_map(function(fact)
    return { { ' ' .. fact[1], 'StetDim' }, fact[2] }
  end, facts)
  return vim.list_extend(lines, paint.columns(rows))
end

---@param proposal stet.Proposal
---@return stet.Line[]
local function command_card(proposal)
  local script = {}
  for number, line in ipairs(vim.split(proposal.command, '\n', { plain = true })) do
    script[number] = { { number == 1 and '$ ' or '> ', 'StetDim' }, { line, 'StetTitle' } }
  end
  local facts = {
    {
      'Directory',
      { proposal.working_dir == '.' and '. (the workspace)' or proposal.working_dir, 'StetPath' },
    },
    { 'Confinement', CONFINEMENT[proposal.sandbox] or { tostring(proposal.sandbox) } },
  }
  for number, path in ipairs(proposal.unsaved_files or {}) do
    local remark = ('%s (the command sees the saved file)'):format(path)
    table.insert(facts, { number == 1 and 'Unsaved' or '', { remark, 'StetWarning' } })
  end
  if proposal.always_allow then
    table.insert(
      facts,
      { 'Always allow', { ('would cover "%s …" in this workspace'):format(proposal.always_allow) } }
    )
  end
  -- The length is stated so that a part pushed off the screen is not missed.
  local headline = #script > 1 and ('Run this command of %d lines?'):format(#script) or 'Run this command?'
  return card({ headline }, script, facts)
end

---@param proposal stet.Proposal
---@param file stet.File
---@return stet.Line[]
local function file_card(proposal, file)
  local subject, size = { { { file.path, 'StetPath' } } }, { 'Size', { format.size(file.size) } }
  if file.action == 'read' then
    local effect = { 'Effect', { 'The assistant sees what it finds there. Nothing changes.' } }
    return card({ ('Let %s read this?'):format(proposal.caller) }, subject, { effect })
  elseif file.action == 'rename' then
    local move = { { { file.old_path, 'StetBad' } }, { { '→ ', 'StetDim' }, { file.path, 'StetGood' } } }
    return card({ 'Rename this file?' }, move, { size })
  elseif file.action == 'delete' then
    return card(
      { 'Move this file to the trash?' },
      subject,
      { size, { 'Way back', { ':Stet trash', 'StetKey' } } }
    )
  elseif file.action == 'remove' then
    local way_back = { 'Way back', { 'none: no copy is kept', 'StetDanger' } }
    return card({ 'Delete this file for good?', 'StetDanger' }, subject, { size, way_back })
  end
  local verb = file.action == 'create' and 'Create this binary file?' or 'Replace this file with binary data?'
  return card({ verb }, subject, { size })
end

---@param line string
---@return string
local function as_code(line)
  return (line:gsub('\r?\n?$', ''):gsub('\t', '    '))
end

---@param diff string
---@return stet.Line[]
local function diff_card(diff)
  local groups = { ['+'] = 'StetGood', ['-'] = 'StetBad', ['@'] = 'StetDim' }
  local lines =
    { { { "This file is too large to show whole. Here is the proposal's diff.", 'StetDim' } }, {} }
  for line in vim.gsplit(diff, '\n', { plain = true }) do
    table.insert(lines, { { as_code(line), groups[line:sub(1, 1)] } })
  end
  return lines
end

---@param content string
---@return stet.Line[]
local function excerpt(content)
  local lines = { {} }
  for line in content:gmatch('[^\n]*\n?') do
    if #lines > MAX_EXCERPT_LINES then
      table.insert(lines, { { '  …', 'StetDim' } })
      break
    elseif line ~= '' then
      table.insert(lines, { { '  - ', 'StetBad' }, { as_code(line), 'StetDim' } })
    end
  end
  return lines
end

---@param draft stet.Draft
---@return stet.Line[]
function M.lines(draft)
  local proposal = draft.proposal
  local file = proposal.files[draft.index]
  if proposal.kind == 'command' then
    return command_card(proposal)
  elseif not file then
    return card({ proposal.title }, {}, {})
  elseif (file.action == 'create' or file.action == 'modify') and not file.binary then
    return diff_card(proposal.diff)
  end
  return vim.list_extend(file_card(proposal, file), excerpt(draft.doomed[draft.index] or ''))
end

return M
