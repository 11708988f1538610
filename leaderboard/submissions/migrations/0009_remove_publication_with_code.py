from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("submissions", "0008_store_existing_results")]
    operations = [migrations.RemoveField(model_name="publication", name="with_code")]
