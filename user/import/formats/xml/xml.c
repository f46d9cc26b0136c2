// SPDX-License-Identifier: MIT
#include <errno.h>
#include <expat.h>

#include "import/formats/xml/xml.h"

struct parse {
	struct xml *xml;
	XML_Parser parser;
	unsigned int first_line, open_count;
	int status;
	char text[LINE_SIZE];
	size_t length;
};

const char *xml_attribute(const struct xml *xml, const char *name)
{
	for (const char **pair = xml->attributes; *pair; pair += 2)
		if (streq(pair[0], name))
			return pair[1];
	return NULL;
}

int xml_name_host(struct xml *xml, struct named_host *known, const char *name)
{
	if (!name)
		return 0;
	if (known->name && strncmp(known->name, name, TEXT_MAX) != 0)
		return import_disagree(xml->import, known->place, xml->place,
				       "they are of different hosts");
	if (!known->name)
		*known = (struct named_host){
			pool_printf(&xml->import->pool, "%.*s", TEXT_MAX, name), xml->place
		};
	return 0;
}

static void locate(struct parse *parse)
{
	parse->xml->place.line = parse->first_line + XML_GetCurrentLineNumber(parse->parser) - 1;
}

static void note_status(struct parse *parse, int status)
{
	parse->status = status;
	parse->length = 0;
	if (status < 0)
		XML_StopParser(parse->parser, XML_FALSE);
}

static void on_start(void *data, const char *element, const char **attributes)
{
	struct parse *parse = data;
	struct xml *xml = parse->xml;

	locate(parse);
	xml->depth = parse->open_count++;
	xml->attributes = attributes;
	if (xml->depth < XML_DEPTH_MAX)
		note_status(parse, xml->start(xml, element));
	else
		note_status(
			parse,
			import_refuse(xml->import, xml->place,
				      "the XML is more than %d elements deep, which is the limit",
				      XML_DEPTH_MAX));
}

static void on_end(void *data, const char *element)
{
	struct parse *parse = data;
	struct xml *xml = parse->xml;

	xml->depth = --parse->open_count;
	parse->text[parse->length] = '\0';
	if (parse->status == 0 && xml->end)
		note_status(parse, xml->end(xml, element, parse->text));
}

static void on_text(void *data, const char *text, int length)
{
	struct parse *parse = data;

	for (int i = 0; i < length && parse->length < sizeof(parse->text) - 1; i++)
		parse->text[parse->length++] = text[i];
}

int xml_read(struct xml *xml, const struct document *document)
{
	struct parse parse = { xml, XML_ParserCreate("UTF-8"), document->place.line };
	struct system *system = &xml->import->snap->system;

	xml->place = document->place;
	if (!parse.parser)
		return import_refuse(xml->import, xml->place, "%s", strerror(ENOMEM));
	XML_SetUserData(parse.parser, &parse);
	XML_SetElementHandler(parse.parser, on_start, on_end);
	XML_SetCharacterDataHandler(parse.parser, on_text);
	if (XML_Parse(parse.parser, document->text, (int)document->length, !document->cut) !=
		    XML_STATUS_OK &&
	    parse.status == 0 && xml->is_ours) {
		locate(&parse);
		parse.status = import_refuse(
			xml->import, xml->place,
			"the XML is damaged (%s); give the file as the program wrote it",
			XML_ErrorString(XML_GetErrorCode(parse.parser)));
	}
	if (xml->is_ours && document->cut && !system->cut)
		system->cut = CUT_TREE;
	XML_ParserFree(parse.parser);
	return parse.status;
}
