from typing import Any

from rest_framework.pagination import PageNumberPagination


class DefaultPagination(PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 200
    invalid_page_message = "There is no such page. Pages count from 1; follow `next` to read them all."

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        nullable_url_schema = {"type": ["string", "null"]}
        properties = {
            "count": {"type": "integer"},
            "next": nullable_url_schema,
            "previous": nullable_url_schema,
            "results": schema,
        }
        return {"type": "object", "required": list(properties), "properties": properties}
