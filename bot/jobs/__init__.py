"""What runs beside the chats: scheduled jobs, the delivery of reminders, and alerts."""
